#include "Import/LoopNest.h"

#include "Import/Translations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <set>

using namespace mlir;

namespace postfuse::importer {

/// The longest loop whose counter is worth a constant: 128 MiB of `i64`.
static constexpr int64_t longestCountedLoop = int64_t{1} << 24;

LoopNest::LoopNest(GraphBuilder &builder, StructuredOp structured)
    : builder(builder), op(std::move(structured)) {
  for (Operation &inner : op.body->without_terminator())
    if (!isMemoryEffectFree(&inner) || inner.getNumRegions() > 0)
      failUnknown(&inner);
  op.operands = readOperands(builder, op.operands);
  measureLoops();
  for (AffineMap map : op.maps)
    accesses.push_back(parseAccess(map));
  for (int64_t result : llvm::seq(resultCount()))
    requireWholeWrite(outputOf(result));
}

void LoopNest::measureLoops() {
  loopExtents.resize(op.maps.front().getNumDims());
  for (auto [operand, map] : llvm::zip_equal(op.operands, op.maps)) {
    for (auto [axis, expression] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(expression);
      if (!loop)
        continue;
      Extent &extent = loopExtents[loop.getPosition()];
      if (!extent || !tensorTypeOf(operand).isDynamicDim(axis))
        extent = builder.extents.of(operand, axis);
    }
  }
  if (llvm::is_contained(loopExtents, Extent()))
    fail("expected each loop to have the extent of an operand's axis");
}

/// Adds `factor * expression` to a linear form. Returns whether it is linear.
static bool addTerms(AffineExpr expression, int64_t factor,
                     Integers &coefficients, int64_t &offset) {
  if (auto loop = dyn_cast<AffineDimExpr>(expression)) {
    coefficients[loop.getPosition()] += factor;
    return true;
  }
  if (auto number = dyn_cast<AffineConstantExpr>(expression)) {
    offset += factor * number.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary)
    return false;
  if (binary.getKind() == AffineExprKind::Add)
    return addTerms(binary.getLHS(), factor, coefficients, offset) &&
           addTerms(binary.getRHS(), factor, coefficients, offset);
  auto scale = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return binary.getKind() == AffineExprKind::Mul && scale &&
         addTerms(binary.getLHS(), factor * scale.getValue(), coefficients,
                  offset);
}

LoopNest::Subscript LoopNest::parseSubscript(AffineExpr expression) const {
  if (auto loop = dyn_cast<AffineDimExpr>(expression))
    return {.loops = {loop.getPosition()}};

  Subscript subscript;
  Integers coefficients(loopCount());
  if (!addTerms(expression, 1, coefficients, subscript.offset))
    fail("expected a linear index, got ", debugString(expression));
  for (int64_t loop : llvm::seq(loopCount()))
    if (coefficients[loop] != 0 && !isUnit(loop))
      subscript.loops.push_back(loop);
  llvm::sort(subscript.loops, [&](int64_t lhs, int64_t rhs) {
    return std::abs(coefficients[lhs]) > std::abs(coefficients[rhs]);
  });
  for (auto [outer, inner] :
       llvm::zip(subscript.loops,
                 llvm::drop_begin(subscript.loops, !subscript.loops.empty()))) {
    std::optional<int64_t> extent = getConstantIntValue(loopExtents[inner]);
    if (!extent || coefficients[outer] != coefficients[inner] * *extent)
      fail("the index ", debugString(expression),
           " slides a window, as a convolution does");
  }
  if (!subscript.loops.empty())
    subscript.step = coefficients[subscript.loops.back()];
  return subscript;
}

LoopNest::Access LoopNest::parseAccess(AffineMap map) const {
  Access access;
  for (AffineExpr expression : map.getResults()) {
    access.subscripts.push_back(parseSubscript(expression));
    for (int64_t loop : access.subscripts.back().loops)
      if (!access.loops.insert(loop))
        fail("the map ", debugString(map), " takes a diagonal");
  }
  return access;
}

void LoopNest::requireWholeWrite(int64_t operand) const {
  for (auto [axis, subscript] : llvm::enumerate(accesses[operand].subscripts)) {
    if (isa<AffineDimExpr>(op.maps[operand].getResult(axis)))
      continue;
    Extent written = builder.extents.product(shapeOf(subscript.loops));
    Extent whole = builder.extents.of(op.operands[operand], axis);
    if (subscript.offset != 0 || subscript.step != 1 ||
        !isEqualConstantIntOrValue(written, whole))
      fail("the map ", debugString(op.maps[operand]),
           " does not write its whole output in order");
  }
}

bool LoopNest::isUnit(int64_t loop) const {
  return isOneInteger(loopExtents[loop]);
}

Shape LoopNest::shapeOf(ArrayRef<int64_t> loops) const {
  return llvm::map_to_vector(loops,
                             [&](int64_t loop) { return loopExtents[loop]; });
}

ValueRange LoopNest::yielded() const {
  return op.body->getTerminator()->getOperands();
}

int64_t LoopNest::outputOf(int64_t result) const {
  return std::ssize(op.operands) - resultCount() + result;
}

Value LoopNest::argumentOf(int64_t operand) const {
  return operand < op.body->getNumArguments() ? op.body->getArgument(operand)
                                              : Value();
}

Operation *LoopNest::findDefinition(Value scalar) const {
  return scalar.getParentBlock() == op.body ? scalar.getDefiningOp() : nullptr;
}

const Loops &LoopNest::loopsOfOperand(int64_t operand) const {
  return accesses[operand].loops;
}

DenseSet<Value> LoopNest::sourcesOf(Value scalar) const {
  DenseSet<Value> sources;
  for (Values pending = {scalar}; !pending.empty();) {
    Value next = pending.pop_back_val();
    Operation *definition = findDefinition(next);
    if (sources.insert(next).second && definition)
      llvm::append_range(pending, definition->getOperands());
  }
  return sources;
}

Loops LoopNest::loopsOf(Value scalar) const {
  DenseSet<Value> sources = sourcesOf(scalar);
  Integers operands;
  for (BlockArgument argument : op.body->getArguments())
    if (sources.contains(argument))
      operands.push_back(argument.getArgNumber());
  llvm::sort(operands, [&](int64_t lhs, int64_t rhs) {
    return std::pair(loopsOfOperand(rhs).size(), lhs) <
           std::pair(loopsOfOperand(lhs).size(), rhs);
  });

  Loops loops;
  for (int64_t operand : operands)
    loops.insert_range(loopsOfOperand(operand));
  std::set<int64_t> counted;
  for (auto [counter, loop] : op.counters)
    if (sources.contains(counter))
      counted.insert(loop);
  loops.insert_range(counted);
  return loops;
}

/// The elements that an operand's map reads, with one axis per loop.
Value LoopNest::select(int64_t operand) const {
  Value tensor = op.operands[operand];
  Integers offsets, steps;
  Shape counts, shape;
  for (auto [axis, subscript] : llvm::enumerate(accesses[operand].subscripts)) {
    Shape extents = shapeOf(subscript.loops);
    Extent count = builder.extents.product(extents);
    // A loop's own axis is read whole, so it needs no slice. If the loop is
    // dynamic, the operand's word for the extent also spares a reshape.
    if (isa<AffineDimExpr>(op.maps[operand].getResult(axis))) {
      count = builder.extents.of(tensor, axis);
      if (!getConstantIntValue(extents.front()))
        extents = {count};
    }
    offsets.push_back(subscript.offset);
    steps.push_back(subscript.step);
    counts.push_back(count);
    shape.append(extents);
  }
  return builder.reshape(builder.slice(tensor, offsets, steps, counts), shape);
}

/// Rearranges `tensor`, whose axes are the loops `from`, to broadcast to the
/// loops `to`. Axes of extent 1 come and go without a transposition.
Value LoopNest::align(Value tensor, const Loops &from, const Loops &to,
                      int64_t leastRank) const {
  Shape extents = builder.extents.of(tensor);
  Shape shape;
  Integers permutation;
  for (auto [position, loop] : llvm::enumerate(to)) {
    int64_t axis = llvm::find(from, loop) - from.begin();
    bool present = from.contains(loop);
    if (present)
      permutation.push_back(axis);
    if (present || !shape.empty() ||
        static_cast<int64_t>(to.size() - position) <= leastRank)
      shape.push_back(present ? extents[axis] : builder.extents.constant(1));
  }
  auto isLong = [&](int64_t axis) { return !isOneInteger(extents[axis]); };
  if (!llvm::is_sorted(llvm::filter_to_vector(permutation, isLong))) {
    for (auto [axis, loop] : llvm::enumerate(from))
      if (!to.contains(loop))
        permutation.push_back(axis);
    tensor = builder.transpose(tensor, permutation);
  }
  return builder.reshape(tensor, shape);
}

Value LoopNest::view(int64_t operand, const Loops &order) const {
  return align(select(operand), loopsOfOperand(operand), order,
               rankOf(op.operands[operand]));
}

Value LoopNest::store(Value tensor, const Loops &order, int64_t operand) const {
  const Loops &loops = loopsOfOperand(operand);
  tensor = align(tensor, order, loops, std::ssize(loops));
  return op.maps[operand].isProjectedPermutation()
             ? tensor
             : builder.reshape(tensor,
                               builder.extents.of(op.operands[operand]));
}

Value BodyEvaluator::count(int64_t loop) {
  GraphBuilder &builder = nest.builder;
  int64_t extent = requireConstants(
      nest.shapeOf(loop), "the extent of a loop with linalg.index")[0];
  if (extent > longestCountedLoop)
    fail("expected a loop with linalg.index to have at most ",
         longestCountedLoop, " iterations, got ", extent);
  Value counter = arith::ConstantOp::create(
      builder, cast<TypedAttr>(builder.getI64TensorAttr(
                   llvm::to_vector(llvm::seq(extent)))));
  Loops own;
  own.insert(loop);
  return nest.align(counter, own, order, 0);
}

/// The tensor for a scalar that is not computed in the body, or already was.
Value BodyEvaluator::lookup(Value scalar) {
  Value &tensor = tensors[scalar];
  if (tensor)
    return tensor;
  auto argument = dyn_cast<BlockArgument>(scalar);
  tensor = argument && argument.getOwner() == nest.op.body
               ? nest.view(argument.getArgNumber(), order)
               : readOperand(nest.builder, scalar);
  return tensor;
}

Values BodyEvaluator::translate(Operation &op) {
  GraphBuilder &builder = nest.builder;
  Value first = op.getResult(0);
  if (auto counter = nest.op.counters.find(first);
      counter != nest.op.counters.end())
    return {count(counter->second)};
  if (Value constant = readConstant(builder, first))
    return {constant};
  if (isa<tensor::ExtractOp>(op))
    return {translateTensor(builder, &op)};
  Values operands = llvm::map_to_vector(
      op.getOperands(), [&](Value operand) { return lookup(operand); });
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

} // namespace postfuse::importer
