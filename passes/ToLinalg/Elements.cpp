#include "ToLinalg/Elements.h"

#include "Analysis/GraphOps.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Elementwise.h"
#include "Expand/Sums.h"
#include "Graph/Tensors.h"
#include "ToLinalg/Layouts.h"
#include "ToLinalg/Sums.h"

using namespace mlir;

namespace postfuse::structured {

using namespace graph;

Elements::Key Elements::keyOf(const Element &element) {
  const auto &[tensor, position] = element;
  Key key = {tensor.getAsOpaquePointer(),
             {position.inside.id, position.isPartial}};
  for (Scalar coordinate : position.coordinates)
    key.second.push_back(coordinate.id);
  return key;
}

/// The value of `element`, if that takes no other elements.
std::optional<Scalar> Elements::findGiven(const Element &element) {
  const auto &[tensor, position] = element;
  ElementType type = elementTypeOf(tensor);
  if (isEmpty(storage.shapeOf(tensor)))
    return carrierConstant(nest.body.program, type, 0);
  if (std::optional<uint64_t> bits = findSplatBits(tensor))
    return carrierConstant(nest.body.program, type, *bits);
  if (storage.isComputed(tensor))
    return std::nullopt;
  Stored stored = storage.find(tensor);
  return nest.load(stored.memory, type,
                   toPhysical(nest.loops, stored.layout, position));
}

/// The elements that `op` makes `result` from, as far as they can be told yet.
SmallVector<Element> Elements::operandsOf(Operation *op,
                                          const Element &result) {
  if (isa<IotaOp>(op))
    return {};
  if (takesSums(result.tensor))
    return parametersOfSums(views, op, result.position);
  // A reduction that takes no sums has no axes.
  if (isa<ReduceOp>(op))
    return {{op->getOperand(0), result.position}};
  if (auto gather = dyn_cast<GatherOp>(op)) {
    Element index =
        views.follow(mapOf(gather.getIndicesMutable()), result.position);
    auto found = known.find(keyOf(index));
    if (found == known.end())
      return {index};
    Scalar picked =
        convert(found->second, elementTypeOf(index.tensor), ElementType::S64);
    return {
        views.follow(mapOf(gather.getDataMutable()), result.position, picked)};
  }
  return views.pull(op, result.position);
}

Scalar Elements::compute(const Element &result, ArrayRef<Element> operands) {
  Operation *op = result.tensor.getDefiningOp();
  auto values = llvm::map_to_vector(operands, [&](const Element &operand) {
    return known.at(keyOf(operand));
  });
  if (isElementwise(op))
    return expandElementwise(op, values);
  if (takesSums(result.tensor))
    return finishSums(nest, storage.sums.at(op), result, values);
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    return expandQuantization(quantize, values);
  if (auto iota = dyn_cast<IotaOp>(op))
    return wrap(result.position.coordinates[iota.getAxis()],
                elementTypeOf(iota));

  // Any other op gives the first operand that the position is inside of.
  Scalar value = isa<GatherOp>(op)
                     ? nest.body.program.constant(values.front().type(), 0)
                     : values.pop_back_val();
  for (size_t index = values.size(); index-- > 0;)
    value = operands[index].position.inside.id == result.position.inside.id
                ? values[index]
                : select(operands[index].position.inside, values[index], value);
  return value;
}

TypedScalar Elements::read(const Element &wanted) {
  // A chain may be too long for recursion.
  std::vector<Element> pending = {wanted};
  while (!pending.empty()) {
    Element element = pending.back();
    Key key = keyOf(element);
    if (known.contains(key)) {
      pending.pop_back();
      continue;
    }
    if (std::optional<Scalar> given = findGiven(element)) {
      known.emplace(std::move(key), *given);
      continue;
    }
    SmallVector<Element> operands =
        operandsOf(element.tensor.getDefiningOp(), element);
    size_t waiting = pending.size();
    for (const Element &operand : llvm::reverse(operands))
      if (!known.contains(keyOf(operand)))
        pending.push_back(operand);
    if (pending.size() == waiting)
      known.emplace(std::move(key), compute(element, operands));
  }
  return {known.at(keyOf(wanted)), elementTypeOf(wanted.tensor)};
}

} // namespace postfuse::structured
