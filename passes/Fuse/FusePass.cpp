#include "Fuse/Passes.h"

#include "Analysis/Constants.h"
#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Decompose/Prepare.h"
#include "Fuse/Grouping.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_FUSEPASS
#include "Fuse/Passes.h.inc"

using namespace graph;

/// A copy of the ops of `unit`, in a chain unless there is just one. A concat
/// needs a chain to be a kernel. Returns the copies of its outputs.
static SmallVector<Value> copyUnit(OpBuilder &builder, const fuse::Unit &unit) {
  OpBuilder::InsertionGuard guard(builder);
  Location location = unit.ops.back()->getLoc();
  ChainOp chain;
  if (unit.ops.size() > 1 || unit.isFusedConcat) {
    chain =
        ChainOp::create(builder, location, ValueRange(unit.outputs).getTypes());
    builder.createBlock(&chain.getRegion());
  }
  IRMapping copies;
  for (Operation *op : unit.ops)
    builder.clone(*op, copies);
  SmallVector<Value> outputs = llvm::map_to_vector(
      unit.outputs, [&](Value output) { return copies.lookup(output); });
  if (!chain)
    return outputs;
  YieldOp::create(builder, location, outputs);
  return chain.getResults();
}

/// Makes `block` hold `units`. An op may be in several, so all are copied
/// before any is replaced.
static void rebuild(Block &block, ArrayRef<fuse::Unit> units) {
  SmallVector<Operation *> originals =
      llvm::filter_to_vector(llvm::make_pointer_range(block), isGraphOp);
  SmallVector<std::pair<Value, Value>> replacements;
  OpBuilder builder = OpBuilder::atBlockEnd(&block);
  for (const fuse::Unit &unit : units) {
    if (!isGraphOp(unit.ops.front()))
      unit.ops.front()->moveBefore(&block, block.end());
    else if (!unit.outputs.empty())
      for (auto [original, copy] :
           llvm::zip(unit.outputs, copyUnit(builder, unit)))
        replacements.emplace_back(original, copy);
  }
  for (auto [original, copy] : replacements)
    original.replaceAllUsesWith(copy);
  for (Operation *op : llvm::reverse(originals))
    op->erase();
}

namespace {

struct FusePass : impl::FusePassBase<FusePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, GraphDialect, tensor::TensorDialect>();
  }

  void runOnOperation() override {
    if (failed(transformFunctions(
            getOperation(), [&](auto function) { return fuse(function); })))
      signalPassFailure();
  }

  LogicalResult fuse(FunctionOpInterface function) {
    prepare(function);
    std::optional<ShapeAnalysis> shapes = ShapeAnalysis::run(function);
    if (!shapes)
      return failure();
    DenseSet<Operation *> constantWork;
    if (foldConstants)
      constantWork = findConstantWork(function);

    // The analyses know the original ops, so every block is grouped first.
    SmallVector<Block *> blocks;
    function.walk([&](Block *block) {
      if (!isa<ChainOp>(block->getParentOp()) &&
          llvm::any_of(llvm::make_pointer_range(*block), isGraphOp))
        blocks.push_back(block);
    });
    auto units = llvm::map_to_vector(blocks, [&](Block *block) {
      return fuse::groupOps(*block, *shapes, constantWork);
    });
    for (auto [block, unitsOfBlock] : llvm::zip(blocks, units))
      rebuild(*block, unitsOfBlock);
    return success();
  }
};

} // namespace
} // namespace postfuse
