#include "Import/LoopNest.h"

#include "Import/Composites.h"
#include "Import/Indexing.h"
#include "Import/Translations.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <set>

using namespace mlir;

namespace postfuse::importer {

LoopNest::LoopNest(GraphBuilder &builder, StructuredOp structured)
    : builder(builder), op(std::move(structured)) {
  for (Operation &inner : op.body->without_terminator())
    if (inner.getNumRegions() > 0 ||
        llvm::any_of(inner.getResultTypes(), llvm::IsaPred<ShapedType>))
      failUnknown(&inner);
  for (Operation &inner : op.body->without_terminator())
    if (!isMemoryEffectFree(&inner) && !isa<cf::AssertOp>(inner))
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

/// Nothing, if no view reads the elements that `expression` does.
std::optional<LoopNest::Subscript>
LoopNest::parseSubscript(AffineExpr expression) const {
  if (auto loop = dyn_cast<AffineDimExpr>(expression))
    return Subscript{.loops = {loop.getPosition()}};

  Subscript subscript;
  Integers coefficients(loopCount());
  if (!addTerms(expression, 1, coefficients, subscript.offset))
    return std::nullopt;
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
    if (extent && coefficients[outer] == coefficients[inner] * *extent)
      continue;
    // The taps are those of a static loop, and one that is reduced if possible.
    Integers &loops = subscript.loops;
    if (!extent || (op.maps.back().isFunctionOfDim(inner) &&
                    getConstantIntValue(loopExtents[outer])))
      std::swap(loops.front(), loops.back());
    std::optional<int64_t> size =
        getConstantIntValue(loopExtents[loops.back()]);
    if (loops.size() > 2 || size.value_or(0) == 0 ||
        isZeroInteger(loopExtents[loops[0]]) || coefficients[loops[0]] < 0 ||
        coefficients[loops[1]] < 0)
      return std::nullopt;
    subscript.window = {*size, coefficients[loops[0]], coefficients[loops[1]]};
    return subscript;
  }
  if (!subscript.loops.empty())
    subscript.step = coefficients[subscript.loops.back()];
  return subscript;
}

LoopNest::Access LoopNest::parseAccess(AffineMap map) const {
  Access access;
  for (AffineExpr expression : map.getResults()) {
    std::optional<Subscript> subscript = parseSubscript(expression);
    if (!subscript) {
      access.isGather = true;
      for (int64_t loop : llvm::seq(loopCount()))
        if (expression.isFunctionOfDim(loop))
          access.loops.insert(loop);
      continue;
    }
    access.subscripts.push_back(*subscript);
    // A loop that comes again takes a diagonal.
    for (int64_t loop : subscript->loops)
      access.isGather |= !access.loops.insert(loop);
  }
  return access;
}

void LoopNest::requireWholeWrite(int64_t operand) const {
  if (accesses[operand].isGather)
    fail("the map ", debugString(op.maps[operand]), " scatters its output");
  for (auto [axis, subscript] : llvm::enumerate(accesses[operand].subscripts)) {
    if (isa<AffineDimExpr>(op.maps[operand].getResult(axis)))
      continue;
    Extent written = builder.extents.product(shapeOf(subscript.loops));
    Extent whole = builder.extents.of(op.operands[operand], axis);
    if (subscript.window || subscript.offset != 0 || subscript.step != 1 ||
        !isEqualConstantIntOrValue(written, whole))
      fail("the map ", debugString(op.maps[operand]),
           " does not write its whole output in order");
  }
}

bool LoopNest::isUnit(int64_t loop) const {
  return isOneInteger(loopExtents[loop]);
}

bool LoopNest::iterates(const Loops &loops) const {
  return llvm::any_of(loops, [&](int64_t loop) { return !isUnit(loop); });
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
  if (operand >= op.body->getNumArguments())
    return {};
  Value argument = op.body->getArgument(operand);
  return op.counters.contains(argument) ? Value() : argument;
}

Operation *LoopNest::findDefinition(Value scalar) const {
  return scalar.getParentBlock() == op.body ? scalar.getDefiningOp() : nullptr;
}

const Loops &LoopNest::loopsOfOperand(int64_t operand) const {
  return accesses[operand].loops;
}

Loops LoopNest::reducedLoopsOf(int64_t output) const {
  Loops reduced;
  reduced.insert_range(llvm::seq(loopCount()));
  reduced.set_subtract(loopsOfOperand(output));
  return reduced;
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
  for (int64_t operand : llvm::seq(std::ssize(op.operands)))
    if (sources.contains(argumentOf(operand)))
      operands.push_back(operand);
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

SmallVector<LoopNest::Sliding> LoopNest::slidingsOf(int64_t operand) const {
  SmallVector<Sliding> slidings;
  for (const Subscript &subscript : accesses[operand].subscripts)
    if (subscript.window && !accesses[operand].isGather)
      slidings.push_back(
          {subscript.loops[0], subscript.loops[1], *subscript.window});
  return slidings;
}

Value LoopNest::selectSpans(int64_t operand) const {
  Value tensor = op.operands[operand];
  Integers offsets, steps;
  Shape counts, shape;
  for (auto [axis, subscript] : llvm::enumerate(accesses[operand].subscripts)) {
    Shape extents = shapeOf(subscript.loops);
    if (const auto &window = subscript.window)
      extents = {builder.extents.add(
          builder.extents.multiply(extents.front(),
                                   builder.extents.constant(window->stride)),
          builder.extents.constant(window->span() - window->stride))};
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

/// The elements that an operand's map reads, with one axis per loop.
Value LoopNest::select(int64_t operand) const {
  Value tensor = selectSpans(operand);
  const Loops &loops = loopsOfOperand(operand);
  for (const Sliding &sliding : slidingsOf(operand))
    tensor = builder.make<graph::WindowOp>(
        tensor, llvm::find(loops, sliding.window) - loops.begin(),
        ArrayRef(sliding.axis));
  return tensor;
}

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

Value LoopNest::count(int64_t loop, const Loops &order) const {
  if (!order.contains(loop))
    return builder.scalar(builder.getI64IntegerAttr(0));
  return builder.counter(shapeOf(order.getArrayRef()),
                         llvm::find(order, loop) - order.begin());
}

/// The view of an operand whose map is no slice.
Value LoopNest::gather(int64_t operand, const Loops &order) const {
  Values counters, indices;
  for (int64_t loop : llvm::seq(loopCount()))
    counters.push_back(count(loop, order));
  for (AffineExpr expression : op.maps[operand].getResults())
    indices.push_back(evaluateAffine(builder, expression, counters, {}));
  return readAt(builder, op.operands[operand], indices);
}

Value LoopNest::view(int64_t operand, const Loops &order) const {
  if (accesses[operand].isGather)
    return gather(operand, order);
  return align(select(operand), loopsOfOperand(operand), order,
               rankOf(op.operands[operand]));
}

Value LoopNest::startOf(int64_t output, const Loops &order) const {
  Value start = view(output, order);
  auto broadcast = start.getDefiningOp<graph::BroadcastOp>();
  return broadcast ? broadcast.getInput() : start;
}

Value LoopNest::store(Value tensor, const Loops &order, int64_t operand) const {
  const Loops &loops = loopsOfOperand(operand);
  tensor = align(tensor, order, loops, std::ssize(loops));
  return op.maps[operand].isProjectedPermutation()
             ? tensor
             : builder.reshape(tensor,
                               builder.extents.of(op.operands[operand]));
}

} // namespace postfuse::importer
