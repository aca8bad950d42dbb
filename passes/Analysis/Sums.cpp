#include "Analysis/Sums.h"

#include "Analysis/Products.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Conversions.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// The sum of `(x - sourceZero) * (w - weightsZero)` over K terms is
///
///   sum(x*w) - sourceZero*sum(w) - weightsZero*(sum(x) - K*sourceZero)
static Scalar compensate(Scalar sum, std::optional<Scalar> sourceZero,
                         std::optional<Scalar> weightsZero, const Size &terms) {
  ProgramBuilder &builder = *sum.builder;
  if (sourceZero)
    sum = sum -
          *sourceZero * builder.input(Primitive::WeightsSum, ScalarType::I32);
  if (!weightsZero)
    return sum;
  Scalar sourceSum = builder.input(Primitive::SourceSum, ScalarType::I32);
  if (sourceZero)
    sourceSum =
        sourceSum - *sourceZero * static_cast<int32_t>(terms.constant());
  return sum - *weightsZero * sourceSum;
}

Scalar expandProduct(InnerProductOp op,
                     const ProductReads::AfterSum &parameters,
                     const Size &terms, ProgramBuilder &builder,
                     function_ref<Scalar(const Node &)> valueOf) {
  auto convertTo = [&](const Node &node, ElementType type) {
    return convert(valueOf(node), elementTypeOf(node.value), type);
  };
  auto zeroPoint = [&](const Node *node) -> std::optional<Scalar> {
    if (!node)
      return std::nullopt;
    return castElement(valueOf(*node), elementTypeOf(node->value),
                       ElementType::S32);
  };

  ElementType type = sumsIntegers(op) ? ElementType::S32 : ElementType::F32;
  Scalar sum = builder.input(Primitive::Accumulator, carrierOf(type));
  sum = compensate(sum, zeroPoint(parameters.sourceZeroPoint),
                   zeroPoint(parameters.weightsZeroPoint), terms);

  ElementType result = elementTypeOf(op);
  if (parameters.sourceScale || parameters.weightsScale || isFloat(result))
    sum = convert(sum, std::exchange(type, ElementType::F32), ElementType::F32);
  for (const Node *scale : {parameters.sourceScale, parameters.weightsScale})
    if (scale)
      sum = sum * convertTo(*scale, type);
  if (parameters.bias)
    sum = sum + convertTo(*parameters.bias, type);
  return convert(sum, type, result);
}

static Scalar reduce(ReduceKind kind, Scalar value) {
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
  if (isFloat(type))
    return convert(reduce(kind, convert(element, type, ElementType::F32)),
                   ElementType::F32, type);
  if (type == ElementType::Bool)
    element = fromCondition(toCondition(element));
  if (kind == ReduceKind::Sum || kind == ReduceKind::Product)
    return wrap(reduce(kind, element), type);

  // The identity of a narrow type is nearer to zero than that of its carrier.
  if (type == ElementType::Bool)
    return clamp(reduce(kind, element), 0, 1);
  if (bitWidth(type) < 32)
    return convert(reduce(kind, element), ElementType::S32, type);
  if (isSignedInteger(type))
    return reduce(kind, element);
  // With the top bit flipped, unsigned numbers compare as signed ones.
  Scalar top = element.builder->constant(element.type(),
                                         uint64_t{1} << (bitWidth(type) - 1));
  return reduce(kind, element ^ top) ^ top;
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
