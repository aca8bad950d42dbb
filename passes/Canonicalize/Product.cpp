#include "Canonicalize/Product.h"

#include "Canonicalize/Matchers.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {

Product::Product(InnerProductOp op)
    : bias(op.getBias()), resultType(op.getType()) {
  ProductAxes axes = op.getProductAxes();
  operands = {{{"source", op.getSource(), op.getSourceScale(),
                op.getSourceZeroPoint(), axes.source},
               {"weights", op.getWeights(), op.getWeightsScale(),
                op.getWeightsZeroPoint(), axes.weights}}};
  resultLetters = axes.result;
}

Value Product::create(ImplicitLocOpBuilder &builder) const {
  const auto &[source, weights] = operands;
  ProductAxes axes{source.letters, weights.letters, resultLetters};
  return InnerProductOp::create(
      builder, resultType, source.values, weights.values, bias, source.scale,
      source.zeroPoint, weights.scale, weights.zeroPoint,
      builder.getStringAttr(axes.str()));
}

bool Product::variesAlongSum(const ProductOperand &operand,
                             ArrayRef<int64_t> shape) const {
  for (auto [letter, extent] :
       llvm::zip(llvm::reverse(operand.letters), llvm::reverse(shape)))
    if (extent != 1 && isSummed(letter))
      return true;
  return false;
}

bool Product::sumsIntegers() const {
  return llvm::none_of(operands, [&](const ProductOperand &operand) {
    return holdsFloats(operand.values) ||
           (operand.scale && variesAlongSum(operand, shapeOf(operand.scale)));
  });
}

Type Product::integerSumType() const {
  return IntegerType::get(resultType.getContext(),
                          resultType.getElementType().isInteger(64) ? 64 : 32);
}

std::optional<int64_t> Product::depth() const {
  const auto &[source, weights] = operands;
  int64_t terms = 1;
  for (auto [letter, sourceExtent] :
       llvm::zip(source.letters, shapeOf(source.values))) {
    if (!isSummed(letter))
      continue;
    // A dynamic extent is negative, so a static one in either operand wins.
    int64_t extent = std::max(
        sourceExtent, shapeOf(weights.values)[weights.letters.find(letter)]);
    if (ShapedType::isDynamic(extent) ||
        llvm::MulOverflow(terms, extent, terms))
      return std::nullopt;
  }
  return terms;
}

} // namespace postfuse::canonicalize
