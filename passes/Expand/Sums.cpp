#include "Expand/Sums.h"

#include "Core/Scalar/ScalarOps.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

Scalar finishProduct(InnerProductOp op, TypedScalar sum,
                     ArrayRef<TypedScalar> scales,
                     std::optional<TypedScalar> bias) {
  auto [value, type] = sum;
  ElementType result = elementTypeOf(op);
  if (!scales.empty() || isFloat(result))
    value =
        convert(value, std::exchange(type, ElementType::F32), ElementType::F32);
  for (auto [scale, scaleType] : scales)
    value = value * convert(scale, scaleType, type);
  if (bias)
    value = value + convert(bias->carrier, bias->type, type);
  return convert(value, type, result);
}

static Scalar combine(ReduceKind kind, Scalar value) {
  auto apply = [&](Primitive primitive) {
    return value.builder->apply(primitive, value.type(), {value});
  };
  switch (kind) {
  case ReduceKind::Sum:
    return apply(Primitive::ReduceAdd);
  case ReduceKind::Product:
    return apply(Primitive::ReduceMul);
  case ReduceKind::Min:
    return apply(Primitive::ReduceMin);
  case ReduceKind::Max:
    return apply(Primitive::ReduceMax);
  }
  llvm_unreachable("unknown reduction");
}

Scalar expandReduction(ReduceKind kind, Scalar element, ElementType type) {
  if (isFloat(type)) {
    Scalar result = combine(kind, toWorkingFloat(element, type));
    // Without an infinity, the identity is the type's own extreme.
    const bool saturates = type == ElementType::E4M3 &&
                           (kind == ReduceKind::Min || kind == ReduceKind::Max);
    return (saturates ? convertSaturating
                      : convert)(result, elementHolding(result.type()), type);
  }
  if (type == ElementType::Bool)
    element = fromCondition(toCondition(element));
  if (kind == ReduceKind::Sum || kind == ReduceKind::Product)
    return wrap(combine(kind, element), type);

  // The identity of a narrow type is nearer to zero than that of its carrier.
  if (type == ElementType::Bool)
    return clamp(combine(kind, element), 0, 1);
  if (bitWidth(type) < 32)
    return convert(combine(kind, element), ElementType::S32, type);
  if (isSignedInteger(type))
    return combine(kind, element);
  // With the top bit flipped, unsigned numbers compare as signed ones.
  Scalar top = element.builder->constant(element.type(),
                                         uint64_t{1} << (bitWidth(type) - 1));
  return combine(kind, element ^ top) ^ top;
}

Scalar expandQuantization(QuantizeWeightsOp op, ArrayRef<Scalar> operands) {
  ElementType type = elementTypeOf(op.getInput());
  Scalar weight = operands.front();
  if (Value scale = op.getScale())
    weight = convert(weight, std::exchange(type, ElementType::F32),
                     ElementType::F32) *
             convert(operands.back(), elementTypeOf(scale), ElementType::F32);
  return convert(weight, type, ElementType::S8);
}

SmallVector<Scalar> expandCompensations(QuantizeWeightsOp op, Scalar sum) {
  SmallVector<Scalar> compensations;
  if (op.getRnn())
    compensations.push_back(intToFloat(sum));
  if (op.getS8s8())
    compensations.push_back(sum * -128);
  if (op.getZeroPoint())
    compensations.push_back(-sum);
  return compensations;
}

} // namespace postfuse
