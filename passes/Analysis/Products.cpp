#include "Analysis/Products.h"

#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

std::string Factor::letters() const {
  return isWeights ? op.getProductAxes().weights : op.getProductAxes().source;
}

Value Factor::tensor() const {
  return isWeights ? op.getWeights() : op.getSource();
}

Value Factor::scale() const {
  return isWeights ? op.getWeightsScale() : op.getSourceScale();
}

Value Factor::zeroPoint() const {
  return isWeights ? op.getWeightsZeroPoint() : op.getSourceZeroPoint();
}

void Factor::assign(Value tensor, Value scale, Value zeroPoint) const {
  auto set = [](MutableOperandRange operand, Value value) {
    operand.assign(value ? ValueRange(value) : ValueRange());
  };
  (isWeights ? op.getWeightsMutable() : op.getSourceMutable()).set(tensor);
  set(isWeights ? op.getWeightsScaleMutable() : op.getSourceScaleMutable(),
      scale);
  set(isWeights ? op.getWeightsZeroPointMutable()
                : op.getSourceZeroPointMutable(),
      zeroPoint);
}

bool Factor::varies(Value parameter) const {
  return parameter && varies(tensorTypeOf(parameter).getShape());
}

bool Factor::varies(ArrayRef<int64_t> shape) const {
  ProductAxes axes = op.getProductAxes();
  std::string names = letters();
  for (auto [extent, letter] :
       llvm::zip(shape, StringRef(names).take_back(shape.size())))
    if (extent != 1 && axes.isSummed(letter))
      return true;
  return false;
}

bool sumsIntegers(InnerProductOp op) {
  auto isInteger = [](Factor factor) {
    return !isFloat(elementTypeOf(factor.tensor())) &&
           !factor.varies(factor.scale());
  };
  return isInteger(Factor::sourceOf(op)) && isInteger(Factor::weightsOf(op));
}

bool sumsIn64Bits(InnerProductOp op) {
  return bitWidth(elementTypeOf(op)) == 64 && sumsIntegers(op);
}

Type integerSumType(InnerProductOp op) {
  return IntegerType::get(op.getContext(),
                          bitWidth(elementTypeOf(op)) == 64 ? 64 : 32);
}

std::optional<int64_t> countTerms(InnerProductOp op) {
  ProductAxes axes = op.getProductAxes();
  int64_t terms = 1;
  for (auto [letter, sourceExtent] :
       llvm::zip(axes.source, op.getSource().getType().getShape())) {
    if (!axes.isSummed(letter))
      continue;
    // A dynamic extent is negative, so a static one in either operand wins.
    int64_t extent = std::max(
        sourceExtent,
        op.getWeights().getType().getDimSize(axes.weights.find(letter)));
    if (ShapedType::isDynamic(extent) ||
        llvm::MulOverflow(terms, extent, terms))
      return std::nullopt;
  }
  return terms;
}

bool isReadable(ElementType type) {
  return bitWidth(type) <= 32 && type != ElementType::Bool;
}

bool isQuantized(ElementType type) {
  return !isFloat(type) && type != ElementType::Bool && bitWidth(type) <= 8;
}

static std::optional<StringRef> findFloatObstacle(Factor factor) {
  if (!factor.zeroPoint() && !factor.varies(factor.scale()))
    return std::nullopt;
  if (!factor.isWeights || !isQuantized(elementTypeOf(factor.tensor())))
    return "only weights of 4 or 8 bits are dequantized inside a sum of floats";
  if (factor.zeroPoint() && !isReadable(elementTypeOf(factor.zeroPoint())))
    return "a contraction does not read the type of its zero point";
  return std::nullopt;
}

static std::optional<StringRef> findIntegerObstacle(Factor factor) {
  if (factor.varies(factor.zeroPoint()))
    return "its zero point varies along a summed axis";
  if (factor.isWeights || !factor.zeroPoint() || !factor.other().zeroPoint())
    return std::nullopt;
  ProductAxes axes = factor.op.getProductAxes();
  for (auto [extent, letter] :
       llvm::zip(tensorTypeOf(factor.tensor()).getShape(), axes.source))
    if (ShapedType::isDynamic(extent) && axes.isSummed(letter))
      return "compensating for two zero points needs a static number of terms";
  return std::nullopt;
}

std::optional<StringRef> findObstacle(Factor factor) {
  if (!isReadable(elementTypeOf(factor.tensor())))
    return "a contraction does not read its type";
  return sumsIntegers(factor.op) ? findIntegerObstacle(factor)
                                 : findFloatObstacle(factor);
}

bool fitsOneKernel(InnerProductOp op) {
  return !sumsIn64Bits(op) && !findObstacle(Factor::sourceOf(op)) &&
         !findObstacle(Factor::weightsOf(op));
}

} // namespace postfuse
