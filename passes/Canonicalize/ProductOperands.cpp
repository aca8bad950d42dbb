// What an inner product takes over from the ops that prepare its operands.

#include "Canonicalize/Dequantization.h"
#include "Canonicalize/Matchers.h"
#include "Canonicalize/Rules.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral foldName = "fold-into-product";

/// A rule for the operand at `side` of a product. It may edit `product`.
using OperandRule = Value (*)(Product &product, size_t side, Rewriter &);

/// Tries `Rule` on the weights and then on the source.
template <OperandRule Rule>
Value onEachOperand(InnerProductOp op, Rewriter &rewriter) {
  for (size_t side : {1, 0}) {
    Product product(op);
    if (Value replacement = Rule(product, side, rewriter))
      return replacement;
  }
  return {};
}

/// Whether the parameters of `operand` would fit it in any shape.
bool hasOnlyScalarParameters(const ProductOperand &operand) {
  return llvm::all_of(
      ArrayRef{operand.scale, operand.zeroPoint},
      [](Value parameter) { return !parameter || shapeOf(parameter).empty(); });
}

/// inner_product x, transpose(w) axes "mk,kn->mn"
///     -> inner_product x, w axes "mk,nk->mn"
Value absorbTranspose(Product &product, size_t side, Rewriter &rewriter) {
  ProductOperand &operand = product.operands[side];
  auto transpose = operand.values.getDefiningOp<TransposeOp>();
  if (!transpose || !hasOnlyScalarParameters(operand))
    return {};
  std::string letters = operand.letters;
  for (auto [letter, axis] : llvm::zip(letters, transpose.getPermutation()))
    operand.letters[axis] = letter;
  operand.values = transpose.getInput();
  return rewriter.made(foldName,
                       "the axes say how to transpose the " + operand.name,
                       product.create(rewriter));
}

/// The letters of `operand` once it is `input`, which it repeats. There are
/// none unless each repeated axis is a batch axis that `other` has in full.
std::optional<std::string> findUnrepeatedLetters(const Product &product,
                                                 const ProductOperand &operand,
                                                 const ProductOperand &other,
                                                 Value input) {
  ArrayRef<int64_t> shape = shapeOf(operand.values);
  for (auto [letter, extent, inputExtent] :
       llvm::zip(operand.letters, shape, alignedShapeOf(input, shape.size()))) {
    size_t otherAxis = other.letters.find(letter);
    bool isBatch = !product.isSummed(letter) &&
                   otherAxis != std::string::npos &&
                   shapeOf(other.values)[otherAxis] == extent;
    bool isAdded =
        operand.letters.find(letter) < shape.size() - shapeOf(input).size();
    if (!isBatch && (isAdded || extent != inputExtent))
      return std::nullopt;
  }
  return operand.letters.substr(shape.size() - shapeOf(input).size());
}

/// inner_product x, broadcast(w) axes "bmk,bkn->bmn"
///     -> inner_product x, w axes "bmk,kn->bmn"
Value absorbBroadcast(Product &product, size_t side, Rewriter &rewriter) {
  ProductOperand &operand = product.operands[side];
  auto broadcast = operand.values.getDefiningOp<BroadcastOp>();
  if (!broadcast || !hasOnlyScalarParameters(operand))
    return {};
  std::optional<std::string> letters = findUnrepeatedLetters(
      product, operand, product.operands[1 - side], broadcast.getInput());
  if (!letters)
    return {};
  operand.letters = *letters;
  operand.values = broadcast.getInput();
  return rewriter.made(foldName, "every batch shares the " + operand.name,
                       product.create(rewriter));
}

/// Gives `parameter` its shape. A float zero point that is a whole number
/// becomes an integer.
Value createParameter(Rewriter &rewriter, const Parameter &parameter,
                      bool isZeroPoint) {
  if (!parameter)
    return {};
  if (isZeroPoint && holdsFloats(parameter.tensor))
    if (std::optional<double> number = findWholeNumber(parameter.tensor))
      return createNumber(rewriter, rewriter.getI32Type(), *number);
  return createReshape(rewriter, parameter.tensor, parameter.shape);
}

/// Whether the zero point of `found` is a float even once it is created.
bool hasFloatZeroPoint(const Dequantization &found) {
  return found.zeroPoint && holdsFloats(found.zeroPoint.tensor) &&
         !findWholeNumber(found.zeroPoint.tensor);
}

/// Why no product can dequantize `operand` as `found` says while it loads it.
std::optional<std::string> whyNotInLoads(const Product &product,
                                         const ProductOperand &operand,
                                         const Dequantization &found) {
  if (!found.obstacle.empty())
    return found.obstacle.str();
  if (ArrayRef<int64_t> shape = shapeOf(operand.values);
      ShapedType::isDynamicShape(shape) && shape != shapeOf(found.stored))
    return "it changes which extents are dynamic";
  if (found.isRounded && hasFloatZeroPoint(found))
    return "it rounds to a narrow float, and its zero point is a float";
  if (!holdsFloats(found.stored))
    return std::nullopt;
  // Floats are summed as they are stored, and scaled afterwards.
  if (found.isRounded)
    return "it rounds each scaled float to a narrow one";
  if (found.zeroPoint || product.variesAlongSum(operand, found.scale.shape))
    return "floats take only a scale that is the same for a whole sum";
  return std::nullopt;
}

/// inner_product x, bf16(w) * s -> inner_product x, reorder w input_scale(s)
///
/// As a parameter of the product, the scale would lose this rounding.
Value keepRounding(Product &product, size_t side, const Dequantization &found,
                   Rewriter &rewriter) {
  ProductOperand &operand = product.operands[side];
  if (auto reorder = operand.values.getDefiningOp<ReorderOp>();
      reorder && reorder.hasParameters())
    return rewriter.declined(
        foldName, "the dequantization of the " + operand.name +
                      " rounds to a narrow float, so it stays a reorder");
  Value stored = createReshape(rewriter, found.stored, shapeOf(operand.values));
  Value scale = createParameter(rewriter, found.scale, false);
  Value zeroPoint = createParameter(rewriter, found.zeroPoint, true);
  auto reorder =
      ReorderOp::create(rewriter, withoutLayout(operand.values), stored);
  if (scale)
    reorder.getInputScaleMutable().assign(scale);
  if (zeroPoint)
    reorder.getInputZeroPointMutable().assign(zeroPoint);
  operand.values = reorder;
  return rewriter.made("raise-dequantization",
                       "the ops dequantize the " + operand.name +
                           " with one rounding",
                       product.create(rewriter));
}

/// Whether taking over `found` at `side` turns a float sum into an integer one.
bool startsSummingIntegers(const Product &product, size_t side,
                           const Dequantization &found) {
  Product changed = product;
  changed.operands[side].values = found.stored;
  return !product.sumsIntegers() && changed.sumsIntegers() &&
         !product.variesAlongSum(product.operands[side], found.scale.shape);
}

/// Why the sum of `product` cannot be taken in integers once it has `found`.
std::optional<std::string> whyNotIntegerSum(const Product &product, size_t side,
                                            const Dequantization &found,
                                            RangeAnalysis &ranges) {
  if (!isa<FloatType>(product.resultType.getElementType()) &&
      !product.hasScales() && !found.scale)
    return "the bias and the result would no longer be rounded from f32";
  const ProductOperand &operand = product.operands[side];
  const ProductOperand &other = product.operands[1 - side];
  std::optional<int64_t> depth = product.depth();
  if (!depth)
    return "an integer sum of dynamic length could overflow";

  auto centred = [&](Value values, Value zeroPoint) {
    if (!zeroPoint)
      return ranges.of(values);
    return ranges.of(values) -
           (holdsFloats(zeroPoint)
                ? Interval::exactly(toInteger(*findNumber(zeroPoint)))
                : ranges.of(zeroPoint));
  };
  Interval sums = centred(found.stored, found.zeroPoint ? found.zeroPoint.tensor
                                                        : operand.zeroPoint) *
                  centred(other.values, other.zeroPoint) *
                  Interval::exactly(Integer(*depth));
  if (Interval::of(product.integerSumType()).contains(sums))
    return std::nullopt;
  return "an integer sum would lie in " + sums.str() + ", and could overflow";
}

/// Whether `parameter` has a value for each term of a sum.
bool isPerTerm(const Product &product, const ProductOperand &operand,
               const Parameter &parameter) {
  for (auto [letter, extent, fullExtent] :
       llvm::zip(llvm::reverse(operand.letters), llvm::reverse(parameter.shape),
                 llvm::reverse(shapeOf(operand.values))))
    if (product.isSummed(letter) && extent != fullExtent)
      return false;
  return product.variesAlongSum(operand, parameter.shape);
}

/// Why `product` cannot take over `found` at `side`.
std::optional<std::string> whyNotAbsorb(const Product &product, size_t side,
                                        const Dequantization &found,
                                        RangeAnalysis &ranges) {
  const ProductOperand &operand = product.operands[side];
  if ((found.scale && operand.scale) ||
      ((found.scale || found.zeroPoint) && operand.zeroPoint))
    return "it has parameters already";
  if (isPerTerm(product, operand, found.zeroPoint) ||
      isPerTerm(product, operand, found.scale))
    return "its parameters change with every term of the sum";
  // A float zero point needs a float operand.
  const ProductOperand &other = product.operands[1 - side];
  if (!holdsFloats(found.stored) && !holdsFloats(other.values) &&
      (hasFloatZeroPoint(found) ||
       llvm::any_of(product.operands, [](const ProductOperand &each) {
         return each.zeroPoint && holdsFloats(each.zeroPoint);
       })))
    return "a zero point is a float";
  if (startsSummingIntegers(product, side, found))
    return whyNotIntegerSum(product, side, found, ranges);
  return std::nullopt;
}

/// inner_product x, (cast(w) - z) * s
///     -> inner_product x, w weights_scale(s) weights_zero_point(z)
Value absorbDequantization(Product &product, size_t side, Rewriter &rewriter) {
  ProductOperand &operand = product.operands[side];
  bool modulo32 =
      product.sumsIntegers() && product.integerSumType().isInteger(32);
  std::optional<Dequantization> found =
      findDequantization(operand.values, modulo32, rewriter.ranges);
  if (!found)
    return {};
  std::optional<std::string> reason = whyNotInLoads(product, operand, *found);
  if (!reason && found->isRounded)
    return keepRounding(product, side, *found, rewriter);
  if (!reason)
    reason = whyNotAbsorb(product, side, *found, rewriter.ranges);
  if (reason)
    return rewriter.declined(foldName, "the conversion of the " + operand.name +
                                           " stays apart: " + *reason);

  operand.values =
      createReshape(rewriter, found->stored, shapeOf(operand.values));
  if (found->scale)
    operand.scale = createParameter(rewriter, found->scale, false);
  if (found->zeroPoint)
    operand.zeroPoint = createParameter(rewriter, found->zeroPoint, true);
  return rewriter.made(foldName,
                       "the product reads the " + operand.name + " as " +
                           StringRef(nameOf(elementTypeOf(operand.values))) +
                           (found->zeroPoint ? ", with a zero point" : "") +
                           (found->scale ? ", with a scale" : ""),
                       product.create(rewriter));
}

} // namespace

void addProductOperandRules(RuleSet &rules) {
  rules.add(onEachOperand<absorbTranspose>);
  rules.add(onEachOperand<absorbBroadcast>);
  rules.add(onEachOperand<absorbDequantization>);
}

} // namespace postfuse::canonicalize
