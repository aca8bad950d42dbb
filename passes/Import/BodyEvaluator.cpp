#include "Import/Checks.h"
#include "Import/Composites.h"
#include "Import/IndexArithmetic.h"
#include "Import/IndexViews.h"
#include "Import/Indexing.h"
#include "Import/LoopNest.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace postfuse::importer {

/// The tensor for a scalar that is not computed in the body, or already was.
Value BodyEvaluator::lookup(Value scalar) {
  Value &tensor = tensors[scalar];
  if (tensor)
    return tensor;
  auto argument = dyn_cast<BlockArgument>(scalar);
  if (auto counter = nest.op.counters.find(scalar);
      counter != nest.op.counters.end())
    tensor = nest.count(counter->second, order);
  else if (argument && argument.getOwner() == nest.op.body)
    tensor = nest.view(argument.getArgNumber(), order);
  else
    tensor = readOperand(nest.builder, scalar);
  return tensor;
}

namespace {

/// `select(n == 1, 0, i)`, for a counter `i`. That is how front ends read an
/// axis that may have to be broadcast.
struct BroadcastIndex {
  Extent tested;
  Value counter;
  int64_t loop;
};

} // namespace

static std::optional<BroadcastIndex>
matchBroadcastIndex(Extents &extents, const StructuredOp &op, Value scalar) {
  auto select = scalar.getDefiningOp<arith::SelectOp>();
  auto compare =
      select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq ||
      !isOneInteger(compare.getRhs()) || !isZeroInteger(select.getTrueValue()))
    return std::nullopt;
  auto counter = op.counters.find(select.getFalseValue());
  if (counter == op.counters.end())
    return std::nullopt;
  Value tested = compare.getLhs();
  return {{extents.ofDim(tested.getDefiningOp()).value_or(tested),
           counter->first, counter->second}};
}

/// select(n == 1, 0, i) -> i, if `i` counts to `n`
Value BodyEvaluator::findIdleBroadcast(Value scalar) const {
  Extents &extents = nest.builder.extents;
  auto index = matchBroadcastIndex(extents, nest.op, scalar);
  return index && extents.algebra.areEqual(index->tested,
                                           nest.loopExtents[index->loop])
             ? index->counter
             : Value();
}

/// The rows of `data`, each repeated to `length` if it has just one element.
static Value repeatUnitRows(GraphBuilder &builder, Value data, Extent length) {
  Extents &extents = builder.extents;
  Shape shape = extents.of(data);
  Extent one = extents.constant(1);
  Extent times = selectExtent(
      builder,
      compareExtents(builder, arith::CmpIPredicate::eq, shape.back(), one),
      length, one);
  Shape split = shape;
  split.insert(split.end() - 1, one);
  data = builder.reshape(data, split);
  split.end()[-2] = times;
  shape.back() = extents.multiply(times, shape.back());
  return builder.reshape(builder.broadcast(data, split), shape);
}

/// x[.., select(n == 1, 0, i)] -> repeat(x)[.., i], if `n` is the extent of `x`
///
/// A gather would pick single elements on that last axis, and whole rows on any
/// other.
static void broadcastLastAxis(const LoopNest &nest, const StructuredOp &op,
                              const Loops &order, tensor::ExtractOp extract,
                              Values &operands) {
  GraphBuilder &builder = nest.builder;
  Value &data = operands.front();
  auto index =
      matchBroadcastIndex(builder.extents, op, extract->getOperands().back());
  // Only at the top of a function may a call refuse an axis that is too short.
  if (!index || findCountedAxis(operands.back()) ||
      !isa<FunctionOpInterface>(builder.getBlock()->getParentOp()) ||
      rankOf(data) == graph::maxTensorRank ||
      !builder.extents.algebra.areEqual(index->tested,
                                        builder.extents.of(data).back()))
    return;
  data = repeatUnitRows(builder, data, nest.shapeOf(index->loop).front());
  operands.back() = nest.count(index->loop, order);
}

Values BodyEvaluator::translate(Operation &op) {
  GraphBuilder &builder = nest.builder;
  Value first = op.getResult(0);
  if (nest.op.counters.contains(first))
    return {lookup(first)};
  if (Value counter = findIdleBroadcast(first))
    return {lookup(counter)};
  if (Value constant = readConstant(builder, first))
    return {constant};
  if (std::optional<Extent> extent = builder.extents.ofDim(&op))
    return {readExtent(builder, *extent)};
  Values operands = llvm::map_to_vector(
      op.getOperands(), [&](Value operand) { return lookup(operand); });
  ValueRange in = operands;
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    broadcastLastAxis(nest, nest.op, order, extract, operands);
    return {readThroughViews(builder, in.front(), in.drop_front(),
                             op.getName().getStringRef())};
  }
  if (op.getName().getStringRef() == "affine.apply") {
    AffineMap map = op.getAttrOfType<AffineMapAttr>("map").getValue();
    return {evaluateAffine(builder, map.getResult(0),
                           in.take_front(map.getNumDims()),
                           in.drop_front(map.getNumDims()))};
  }
  return translateArithmetic(builder, &op, operands);
}

Value BodyEvaluator::evaluate(Value scalar) {
  DenseSet<Value> sources = nest.sourcesOf(scalar);
  Location outer = nest.builder.getLoc();
  for (Operation &op : nest.op.body->without_terminator()) {
    bool isNeeded = llvm::any_of(op.getResults(), [&](Value result) {
      return sources.contains(result) && !tensors.contains(result);
    });
    // Constants are read where they are used: a wide one may only be narrowed.
    if (!isNeeded || op.hasTrait<OpTrait::ConstantLike>())
      continue;
    // The body of a named op has no locations.
    nest.builder.setLoc(isa<UnknownLoc>(op.getLoc()) ? outer : op.getLoc());
    for (auto [result, tensor] : llvm::zip(op.getResults(), translate(op)))
      tensors[result] = tensor;
  }
  nest.builder.setLoc(outer);
  return lookup(scalar);
}

Value BodyEvaluator::evaluateFully(Value scalar) {
  return nest.builder.broadcast(evaluate(scalar),
                                nest.shapeOf(order.getArrayRef()));
}

/// The scalar that `condition` tests: a side of a comparison, as it was before
/// a cast to `index`, or else the condition itself.
static Value findTested(Value condition) {
  Operation *compare = condition.getDefiningOp();
  if (!isa_and_present<arith::CmpIOp, arith::CmpFOp>(compare))
    return condition;
  Value side =
      compare->getOperand(matchPattern(compare->getOperand(0), m_Constant()));
  auto cast = side.getDefiningOp<arith::IndexCastOp>();
  return cast ? cast.getIn() : side;
}

void BodyEvaluator::check(cf::AssertOp assertion) {
  Value tested = findTested(assertion.getArg());
  Value condition = evaluate(assertion.getArg());
  Value input = evaluate(tested);
  Location outer = nest.builder.getLoc();
  nest.builder.setLoc(assertion.getLoc());
  Value checked =
      checkAssertion(nest.builder, input, condition, assertion.getMsg());
  nest.builder.setLoc(outer);
  if (checked.getType() != input.getType())
    return;
  for (Operation &op : *nest.op.body)
    for (Value result : op.getResults())
      if (tensors.contains(result) && nest.sourcesOf(result).contains(tested))
        tensors.erase(result);
  tensors[tested] = checked;
}

} // namespace postfuse::importer
