// Makes a graph return each of its values, and the extents that reification
// gives for them, so that the reference shows whether the interfaces are right.

#include "Case.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Reference/Arrays.h"
#include "Compiler/Reference/Interpreter.h"
#include "Core/Support/Error.h"
#include "Fuse/Passes.h"
#include "Graph/Ops.h"

#include "mlir/Analysis/DataFlow/IntegerRangeAnalysis.h"
#include "mlir/Analysis/DataFlow/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;

namespace postfuse::differential {
namespace {

/// The extents of `result`, as a tensor.
Value reifyShape(OpResult result) {
  OpBuilder builder(result.getOwner());
  Location location = result.getLoc();
  auto shape =
      reifyShapeOfResult(builder, result.getOwner(), result.getResultNumber());
  if (failed(shape))
    fail("no shape is reified for ", debugString(result));
  SmallVector<Value> extents;
  for (Value extent :
       getValueOrCreateConstantIndexOp(builder, location, *shape))
    extents.push_back(arith::IndexCastOp::create(builder, location,
                                                 builder.getI64Type(), extent));
  return tensor::FromElementsOp::create(
      builder, location,
      RankedTensorType::get(std::ssize(extents), builder.getI64Type()),
      extents);
}

void checkShape(Value value, const Array &array, const Array &reified) {
  for (auto [axis, extent] : llvm::enumerate(array.shape))
    if (int64_t found = reference::load(reified, axis).integer();
        found != extent)
      fail("axis ", axis, " has the extent ", extent, ", but ", found,
           " is reified for ", debugString(value));
}

void checkRange(Value value, const Array &array, DataFlowSolver &solver) {
  const auto *lattice =
      solver.lookupState<dataflow::IntegerValueRangeLattice>(value);
  if (isFloat(array.type))
    return;
  if (!lattice || lattice->getValue().isUninitialized())
    fail("no range is inferred for ", debugString(value));
  const ConstantIntRanges &range = lattice->getValue().getValue();
  for (int64_t at = 0; at < reference::elementCount(array.shape); ++at) {
    APInt bits(reference::valueWidth(array.type),
               reference::load(array, at).bits());
    if (bits.ult(range.umin()) || bits.ugt(range.umax()) ||
        bits.slt(range.smin()) || bits.sgt(range.smax()))
      fail("element ", at, " is ", debugString(bits), ", outside ",
           debugString(range), ", in ", debugString(value));
  }
}

/// Upstream's range analysis crashes on an `arith.constant` with no elements.
void replaceEmptyConstants(func::FuncOp function) {
  IRRewriter rewriter(function);
  function.walk([&](arith::ConstantOp op) {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    if (!type || type.getNumElements() > 0)
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<tensor::EmptyOp>(op, type, ValueRange());
  });
}

void checkValues(const Case &test, ModuleOp module) {
  func::FuncOp function = entryOf(module);
  replaceEmptyConstants(function);
  DataFlowSolver solver;
  dataflow::loadBaselineAnalyses(solver);
  solver.load<dataflow::IntegerRangeAnalysis>();
  if (failed(solver.initializeAndRun(function)))
    fail("upstream's range analysis failed");

  SmallVector<Value> pairs;
  for (Operation &op : function.getOps())
    if (isa<graph::GraphDialect>(op.getDialect()))
      for (OpResult result : op.getResults())
        pairs.append({result, reifyShape(result)});
  function.front().getTerminator()->setOperands(pairs);
  std::vector<Array> arrays = reference::interpret(function, test.arguments);
  for (size_t index = 0; index < pairs.size(); index += 2) {
    checkRange(pairs[index], arrays[index], solver);
    checkShape(pairs[index], arrays[index], arrays[index + 1]);
  }
}

} // namespace

void checkInterfaces(Case &test) {
  checkValues(test, *test.clone());
  OwningOpRef<ModuleOp> fused = test.clone();
  std::vector<Remark> remarks;
  runStage(*fused->getContext(), remarks, [&] {
    PassManager passes(fused->getContext());
    passes.addNestedPass<func::FuncOp>(createFusePass());
    return passes.run(*fused);
  });
  checkValues(test, *fused);
}

} // namespace postfuse::differential
