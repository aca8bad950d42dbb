#include "Import/ControlFlow.h"

#include "Analysis/GraphOps.h"
#include "Analysis/Shapes.h"
#include "Graph/ControlFlow.h"
#include "Import/Translations.h"
#include "ToRuntimeCalls/Classify.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace postfuse::importer {

/// The ops of these types under `root`, each after those that it contains.
template <typename... Ops>
static SmallVector<Operation *> findAll(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<Ops...>(op))
      ops.push_back(op);
  });
  return ops;
}

/// The values that `scalar` is computed from by `arith` ops, without constants.
static Values findScalarSources(Value scalar) {
  Values sources;
  SetVector<Value> seen;
  seen.insert(scalar);
  for (size_t next = 0; next < seen.size(); ++next) {
    Operation *op = seen[next].getDefiningOp();
    if (op && isa_and_present<arith::ArithDialect>(op->getDialect()))
      seen.insert_range(op->getOperands());
    else
      sources.push_back(seen[next]);
  }
  return sources;
}

static bool isExtent(Value value) {
  return value.getDefiningOp<tensor::DimOp>() != nullptr;
}

bool followsFromExtents(Value index) {
  return llvm::all_of(findScalarSources(index), isExtent);
}

//===----------------------------------------------------------------------===//
// Before the translation
//===----------------------------------------------------------------------===//

/// affine.apply(a * b + c) -> addi(muli(a, b), c)
static void expandApply(affine::AffineApplyOp op) {
  GraphBuilder builder(op.getLoc());
  builder.setInsertionPoint(op);
  op.replaceAllUsesWith(builder.extents.materialize(builder.extents.evaluate(
      op.getMap().getResult(0), op.getDimOperands(), op.getSymbolOperands())));
  op.erase();
}

/// for i : i32 in 0..n { f(clamp(index_cast(i), 0, n - 1)) } -> for i { f(i) }
static void simplifyCounter(scf::ForOp op) {
  std::optional<int64_t> first = getConstantIntValue(op.getLowerBound());
  std::optional<int64_t> end = getConstantIntValue(op.getUpperBound());
  std::optional<int64_t> step = getConstantIntValue(op.getStep());
  if (!first || !end || !step || *first < 0 || *end < 0 || *step <= 0)
    return;
  Value counter = op.getInductionVar();
  Value integer;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  if (Type type = counter.getType(); !type.isIndex()) {
    op.setLowerBound(arith::ConstantIndexOp::create(builder, *first));
    op.setUpperBound(arith::ConstantIndexOp::create(builder, *end));
    op.setStep(arith::ConstantIndexOp::create(builder, *step));
    op.setUnsignedCmp(false);
    counter.setType(builder.getIndexType());
    builder.setInsertionPointToStart(op.getBody());
    auto cast = arith::IndexCastOp::create(builder, type, counter);
    counter.replaceAllUsesExcept(cast, cast);
    integer = cast;
  }
  auto givesCounter = [&](Operation *inner) {
    if (isa<arith::IndexCastOp>(inner))
      return inner->getResult(0).getType().isIndex() &&
             inner->getOperand(0) == integer;
    if (!isa<arith::MaxSIOp, arith::MinSIOp>(inner) ||
        inner->getOperand(0) != counter)
      return false;
    std::optional<int64_t> limit = getConstantIntValue(inner->getOperand(1));
    return limit &&
           (isa<arith::MaxSIOp>(inner) ? *limit <= *first : *limit >= *end - 1);
  };
  op.getBody()->walk([&](Operation *inner) {
    if (givesCounter(inner)) {
      inner->getResult(0).replaceAllUsesWith(counter);
      inner->erase();
    }
  });
}

/// for i in first..end { body } -> i = first; while i < end { body; i += step }
static void replaceByWhile(scf::ForOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Values initial = {op.getLowerBound()};
  llvm::append_range(initial, op.getInitArgs());
  auto test = [&](OpBuilder &inner, Location location, ValueRange carried) {
    Value goesOn =
        arith::CmpIOp::create(inner, location,
                              op.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                              carried[0], op.getUpperBound());
    scf::ConditionOp::create(inner, location, goesOn, carried);
  };
  auto loop = scf::WhileOp::create(builder, ValueRange(initial).getTypes(),
                                   initial, test, nullptr);
  loop.getAfter().takeBody(op.getRegion());
  builder.setInsertionPoint(loop.getYieldOp());
  Value next =
      arith::AddIOp::create(builder, loop.getAfterArguments()[0], op.getStep());
  loop.getYieldOp()->insertOperands(0, next);
  op.replaceAllUsesWith(loop.getResults().drop_front());
  op.erase();
}

/// while (test) { body } -> c = test; while (c) { body; c = test }
static void rotate(scf::WhileOp op) {
  // Each level of these would double the program.
  if (op.getBefore()
          .walk([](scf::WhileOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    fail("the test of an scf.while has another such loop in it");
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto copyTest = [&](ValueRange carried) {
    IRMapping copies;
    copies.map(op.getBeforeArguments(), carried);
    for (Operation &inner : op.getBeforeBody()->without_terminator())
      builder.clone(inner, copies);
    return llvm::map_to_vector(
        op.getConditionOp().getOperands(),
        [&](Value value) { return copies.lookupOrDefault(value); });
  };
  Values initial = copyTest(op.getInits());
  auto test = [](OpBuilder &inner, Location location, ValueRange carried) {
    scf::ConditionOp::create(inner, location, carried[0], carried);
  };
  auto loop = scf::WhileOp::create(builder, ValueRange(initial).getTypes(),
                                   initial, test, nullptr);
  loop.getAfter().takeBody(op.getAfter());
  loop.getAfterBody()->insertArgument(0U, initial[0].getType(), op.getLoc());
  scf::YieldOp yield = loop.getYieldOp();
  builder.setInsertionPoint(yield);
  yield->setOperands(copyTest(yield.getOperands()));
  op.replaceAllUsesWith(loop.getResults().drop_front());
  op.erase();
}

/// The tensor of rank 0 that holds a scalar of `type`. An index takes an `i64`.
static RankedTensorType holderOf(Type type) {
  return RankedTensorType::get(
      {}, type.isIndex() ? IntegerType::get(type.getContext(), 64) : type);
}

/// Makes `operand` a tensor with contents, if it is a scalar or a
/// `tensor.empty`.
static void passAsTensor(OpOperand &operand) {
  if (auto empty = operand.get().getDefiningOp<tensor::EmptyOp>()) {
    GraphBuilder builder(empty.getLoc());
    builder.setInsertionPoint(operand.getOwner());
    return operand.set(
        builder.conform(readOperand(builder, empty), empty.getType()));
  }
  Value scalar = operand.get();
  if (!scalar.getType().isIntOrIndexOrFloat())
    return;
  ImplicitLocOpBuilder builder(scalar.getLoc(), operand.getOwner());
  RankedTensorType type = holderOf(scalar.getType());
  if (scalar.getType().isIndex())
    scalar = arith::IndexCastOp::create(builder, type.getElementType(), scalar);
  operand.set(tensor::FromElementsOp::create(builder, type, scalar));
}

/// Makes `value` a tensor, if it is a scalar, and has its users read that.
static void receiveAsTensor(Value value) {
  Type type = value.getType();
  if (!type.isIntOrIndexOrFloat())
    return;
  ImplicitLocOpBuilder builder(value.getLoc(), value.getContext());
  builder.setInsertionPointAfterValue(value);
  value.setType(holderOf(type));
  auto extract = tensor::ExtractOp::create(builder, value, ValueRange());
  Value scalar = extract;
  if (type.isIndex())
    scalar = arith::IndexCastOp::create(builder, type, scalar);
  value.replaceAllUsesExcept(scalar, extract);
}

/// Marks `op` as a group, with tensors for the scalars that pass through it.
static void makeGroup(Operation *op) {
  size_t count = op->getNumResults();
  llvm::for_each(op->getResults(), receiveAsTensor);
  if (!isa<scf::IfOp>(op))
    llvm::for_each(op->getOpOperands().take_back(count), passAsTensor);
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    Block &block = region.front();
    if (auto test = dyn_cast<scf::ConditionOp>(block.getTerminator())) {
      for (auto [argument, type] :
           llvm::zip(block.getArguments(), op->getResultTypes()))
        argument.setType(type);
      ImplicitLocOpBuilder builder(test.getLoc(), test);
      test.getConditionMutable().assign(tensor::ExtractOp::create(
          builder, block.getArgument(0), ValueRange()));
      continue;
    }
    llvm::for_each(block.getArguments().take_back(count), receiveAsTensor);
    llvm::for_each(block.getTerminator()->getOpOperands(), passAsTensor);
  }
  op->setDiscardableAttr(graph::groupAttrName, UnitAttr::get(op->getContext()));
  if (!graph::isGroup(op))
    fail("expected ", op->getName().getStringRef().str(),
         " to give row-major tensors or scalars, of types that kernels take");
}

static void makeGroups(Operation *function) {
  for (Operation *op : findAll<affine::AffineApplyOp>(function))
    expandApply(cast<affine::AffineApplyOp>(op));
  for (Operation *op : findAll<scf::ForOp>(function))
    simplifyCounter(cast<scf::ForOp>(op));
  for (Operation *op : findAll<scf::ForOp>(function))
    if (auto loop = cast<scf::ForOp>(op);
        !loop.getStep().getType().isIndex() || loop.getUnsignedCmp() ||
        !llvm::all_of(loop->getOperands().take_front(3), followsFromExtents))
      replaceByWhile(loop);
  for (Operation *op : findAll<scf::WhileOp>(function))
    rotate(cast<scf::WhileOp>(op));
  llvm::for_each(findAll<scf::ForOp, scf::IfOp, scf::WhileOp>(function),
                 makeGroup);
  for (Operation *op : findAll<scf::ForOp>(function))
    isolateRows(cast<scf::ForOp>(op));
}

//===----------------------------------------------------------------------===//
// After the translation
//===----------------------------------------------------------------------===//

/// if (a < b) -> if (extract(binary lt a, b))
static void testTensor(scf::IfOp op) {
  auto isDynamic = [](Type type) {
    return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape();
  };
  bool hasDynamicTensors = false;
  op->walk([&](Operation *inner) {
    hasDynamicTensors |= llvm::any_of(inner->getOperandTypes(), isDynamic);
  });
  // A module makes what an arm needs of its extents a condition of each call.
  if (hasDynamicTensors &&
      llvm::any_of(findScalarSources(op.getCondition()), isExtent))
    fail("an scf.if tests an extent, which its arms may rely on");
  GraphBuilder builder(op.getLoc());
  builder.setInsertionPoint(op);
  Value condition = readOperand(builder, op.getCondition());
  op.getConditionMutable().assign(
      tensor::ExtractOp::create(builder, condition, ValueRange()));
}

/// for i { f(from_elements(i)) } -> for i, n = first { f(n); yield n + step }
static void carryIndex(scf::ForOp op) {
  Values holders;
  for (Operation *user : op.getInductionVar().getUsers())
    if (isa<arith::IndexCastOp>(user))
      for (Operation *holder : user->getUsers())
        if (isa<tensor::FromElementsOp>(holder) && !holder->use_empty() &&
            holder->getResult(0).getType() == holderOf(op.getStep().getType()))
          holders.push_back(holder->getResult(0));
  if (holders.empty())
    return;
  GraphBuilder builder(op.getLoc());
  builder.setInsertionPoint(op);
  Value first = readExtent(builder, op.getLowerBound());
  Value step = readExtent(builder, op.getStep());
  auto advance = [&](OpBuilder &inner, Location location,
                     ArrayRef<BlockArgument> counter) -> Values {
    for (Value holder : holders)
      holder.replaceAllUsesWith(counter[0]);
    return {graph::BinaryOp::create(inner, location, BinaryKind::Add,
                                    counter[0], step)};
  };
  IRRewriter rewriter(op);
  (*op.replaceWithAdditionalYields(rewriter, first, false, advance))
      ->setDiscardableAttr(graph::groupAttrName, builder.getUnitAttr());
}

/// Throws Error unless one module can hold `function` and run it as written.
static void requireOneModule(FunctionOpInterface function, bool noHost) {
  if (Operation *other = calls::findWhatNeedsHost(function))
    fail("the function needs the host for ",
         other == function ? "its signature"
                           : other->getName().getStringRef().str());
  std::string problem;
  ScopedDiagnosticHandler handler(
      function.getContext(),
      [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
  std::optional<ShapeAnalysis> shapes = ShapeAnalysis::run(function);
  if (!shapes)
    fail(problem);
  if (shapes->findOpaqueValue() || !(noHost || shapes->hasSteadyExtents()))
    fail("an extent may change with the iteration or the arm");
}

void importGroups(FunctionOpInterface function, bool noHost,
                  function_ref<void(Operation *)> translate) {
  SmallVector<Operation *> ops =
      findAll<scf::ForOp, scf::IfOp, scf::WhileOp>(function);
  if (llvm::all_of(ops, graph::isGroup))
    return;
  OwningOpRef<Operation *> copy = function->clone();
  try {
    makeGroups(*copy);
    translate(*copy);
    for (Operation *op : findAll<scf::IfOp>(*copy))
      testTensor(cast<scf::IfOp>(op));
    for (Operation *op : findAll<scf::ForOp>(*copy))
      carryIndex(cast<scf::ForOp>(op));
    translate(*copy);
    requireOneModule(cast<FunctionOpInterface>(*copy), noHost);
    function.getFunctionBody().takeBody(
        cast<FunctionOpInterface>(*copy).getFunctionBody());
  } catch (const Error &error) {
    remarkDeclined(ops.back(), "import-control-flow",
                   ops.back()->getName().getStringRef() +
                       " stays: " + error.what());
  }
}

} // namespace postfuse::importer
