// What an inner product takes over from the ops that prepare its operands.

#include "Canonicalize/Dequantization.h"
#include "Canonicalize/Patterns.h"

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse::canonicalize {
namespace {

constexpr llvm::StringLiteral foldName = "fold-into-product";

/// Whether the parameters of `factor` would fit it in any shape.
bool hasOnlyScalarParameters(Factor factor) {
  return llvm::all_of(
      ArrayRef{factor.scale(), factor.zeroPoint()},
      [](Value parameter) { return !parameter || shapeOf(parameter).empty(); });
}

/// Makes `factor` read `tensor`, whose axes are `letters`.
void readInstead(PatternRewriter &rewriter, Factor factor, Value tensor,
                 const std::string &letters) {
  ProductAxes axes = factor.op.getProductAxes();
  (factor.isWeights ? axes.weights : axes.source) = letters;
  rewriter.modifyOpInPlace(factor.op, [&] {
    factor.assign(tensor, factor.scale(), factor.zeroPoint());
    factor.op.setAxes(axes.str());
  });
}

/// inner_product x, transpose(w) axes "mk,kn->mn"
///     -> inner_product x, w axes "mk,nk->mn"
LogicalResult absorbTranspose(InnerProductOp op, PatternRewriter &rewriter,
                              bool isWeights) {
  Factor factor{op, isWeights};
  auto transpose = factor.tensor().getDefiningOp<TransposeOp>();
  if (!transpose || !hasOnlyScalarParameters(factor))
    return failure();
  const std::string transposed = factor.letters();
  std::string letters = transposed;
  for (auto [letter, axis] : llvm::zip(transposed, transpose.getPermutation()))
    letters[axis] = letter;
  readInstead(rewriter, factor, transpose.getInput(), letters);
  remarkMade(op, foldName,
             "the axes say how to transpose the " + factor.name());
  return success();
}

/// The letters of `factor` once it is `input`, which it repeats. There are none
/// unless each repeated axis is a batch axis that the other factor has in full.
std::optional<std::string> findUnrepeatedLetters(Factor factor, Value input) {
  ArrayRef<int64_t> shape = shapeOf(factor.tensor());
  std::string letters = factor.letters();
  size_t addedAxes = shape.size() - shapeOf(input).size();
  for (auto [axis, inputExtent] :
       llvm::enumerate(alignedShapeOf(input, shape.size()))) {
    size_t otherAxis = factor.other().letters().find(letters[axis]);
    bool isBatch = !factor.op.getProductAxes().isSummed(letters[axis]) &&
                   otherAxis != std::string::npos &&
                   shapeOf(factor.other().tensor())[otherAxis] == shape[axis];
    if (!isBatch && (axis < addedAxes || shape[axis] != inputExtent))
      return std::nullopt;
  }
  return letters.substr(addedAxes);
}

/// inner_product x, broadcast(w) axes "bmk,bkn->bmn"
///     -> inner_product x, w axes "bmk,kn->bmn"
LogicalResult absorbBroadcast(InnerProductOp op, PatternRewriter &rewriter,
                              bool isWeights) {
  Factor factor{op, isWeights};
  auto broadcast = factor.tensor().getDefiningOp<BroadcastOp>();
  if (!broadcast || !hasOnlyScalarParameters(factor))
    return failure();
  std::optional<std::string> letters =
      findUnrepeatedLetters(factor, broadcast.getInput());
  if (!letters)
    return failure();
  readInstead(rewriter, factor, broadcast.getInput(), *letters);
  remarkMade(op, foldName, "every batch shares the " + factor.name());
  return success();
}

/// inner_product x, reshape(transpose(dequantized w)) axes "bmk,bkn->bmn"
///     -> inner_product x, transpose(dequantized w) axes "bmk,kn->bmn"
///
/// TOSA's product needs a batch axis, which would hide the transposition.
LogicalResult absorbUnitAxes(InnerProductOp op, PatternRewriter &rewriter,
                             RangeAnalysis &ranges, bool isWeights) {
  Factor factor{op, isWeights};
  auto reshape = factor.tensor().getDefiningOp<ReshapeOp>();
  auto transpose =
      reshape ? reshape.getInput().getDefiningOp<TransposeOp>() : nullptr;
  if (!transpose || !hasOnlyScalarParameters(factor) ||
      !reshape.getType().hasStaticShape())
    return failure();
  ArrayRef<int64_t> shape = shapeOf(transpose);
  if (shape.size() > shapeOf(reshape).size() ||
      ArrayRef(alignedShapeOf(transpose, shapeOf(reshape).size())) !=
          shapeOf(reshape) ||
      !findDequantization(transpose.getInput(), /*modulo32=*/false, ranges))
    return failure();
  std::optional<std::string> letters = findUnrepeatedLetters(factor, transpose);
  if (!letters)
    return failure();
  readInstead(rewriter, factor, transpose, *letters);
  remarkMade(op, foldName, "the " + factor.name() + " needs no batch axis");
  return success();
}

/// Whether the zero point of `found` is a float even once it is created.
bool hasFloatZeroPoint(const Dequantization &found) {
  return found.zeroPoint && holdsFloats(found.zeroPoint.tensor) &&
         !findWholeNumber(found.zeroPoint.tensor);
}

/// Why no product can dequantize `factor` as `found` says while it loads it.
std::optional<std::string> whyNotInLoads(Factor factor,
                                         const Dequantization &found) {
  if (!found.obstacle.empty())
    return found.obstacle.str();
  if (ArrayRef<int64_t> shape = shapeOf(factor.tensor());
      ShapedType::isDynamicShape(shape) && shape != shapeOf(found.stored))
    return "it changes which extents are dynamic";
  if (found.isRounded && hasFloatZeroPoint(found))
    return "it rounds to a narrow float, and its zero point is a float";
  if (!holdsFloats(found.stored))
    return std::nullopt;
  // Floats are summed as they are stored, and scaled afterwards.
  if (found.isRounded)
    return "it rounds each scaled float to a narrow one";
  if (found.zeroPoint || factor.varies(found.scale.shape))
    return "floats take only a scale that is the same for a whole sum";
  return std::nullopt;
}

/// Whether taking over `found` turns a float sum into an integer one.
bool startsSummingIntegers(Factor factor, const Dequantization &found) {
  Factor other = factor.other();
  return !sumsIntegers(factor.op) && !holdsFloats(found.stored) &&
         !holdsFloats(other.tensor()) && !other.varies(other.scale()) &&
         !factor.varies(factor.scale()) && !factor.varies(found.scale.shape);
}

/// Why the sum cannot be taken in integers once `factor` has `found`.
std::optional<std::string> whyNotIntegerSum(Factor factor,
                                            const Dequantization &found,
                                            RangeAnalysis &ranges) {
  Factor other = factor.other();
  if (!holdsFloats(factor.op) && !factor.scale() && !other.scale() &&
      !found.scale)
    return "the bias and the result would no longer be rounded from f32";
  std::optional<int64_t> terms = countTerms(factor.op);
  if (!terms)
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
                                                        : factor.zeroPoint()) *
                  centred(other.tensor(), other.zeroPoint()) *
                  Interval::exactly(Integer(*terms));
  if (Interval::of(integerSumType(factor.op)).contains(sums))
    return std::nullopt;
  return "an integer sum would lie in " + sums.str() + ", and could overflow";
}

/// Whether `parameter` has a value for each term of a sum.
bool isPerTerm(Factor factor, const Parameter &parameter) {
  std::string letters = factor.letters();
  for (auto [letter, extent, fullExtent] :
       llvm::zip(llvm::reverse(letters), llvm::reverse(parameter.shape),
                 llvm::reverse(shapeOf(factor.tensor()))))
    if (factor.op.getProductAxes().isSummed(letter) && extent != fullExtent)
      return false;
  return factor.varies(parameter.shape);
}

/// Why `factor` cannot take the parameters of `found` as its own.
std::optional<std::string> whyNotAbsorb(Factor factor,
                                        const Dequantization &found,
                                        RangeAnalysis &ranges) {
  if ((found.scale && factor.scale()) ||
      ((found.scale || found.zeroPoint) && factor.zeroPoint()))
    return "it has parameters already";
  if (isPerTerm(factor, found.zeroPoint) || isPerTerm(factor, found.scale))
    return "its parameters change with every term of the sum";
  // A float zero point needs a float operand.
  auto isFloat = [](Value tensor) { return tensor && holdsFloats(tensor); };
  if (!holdsFloats(found.stored) && !holdsFloats(factor.other().tensor()) &&
      (hasFloatZeroPoint(found) || isFloat(factor.zeroPoint()) ||
       isFloat(factor.other().zeroPoint())))
    return "a zero point is a float";
  if (startsSummingIntegers(factor, found))
    return whyNotIntegerSum(factor, found, ranges);
  return std::nullopt;
}

/// Gives `parameter` its shape. A float zero point that is a whole number
/// becomes an integer.
Value createParameter(OpBuilder &builder, Location location,
                      const Parameter &parameter, bool isZeroPoint = false) {
  Value tensor = parameter.tensor;
  if (tensor && isZeroPoint && holdsFloats(tensor))
    if (std::optional<double> number = findWholeNumber(tensor))
      return createNumber(builder, location, builder.getI32Type(), *number);
  if (!tensor || shapeOf(tensor) == ArrayRef(parameter.shape))
    return tensor;
  return ReshapeOp::create(
      builder, location,
      RankedTensorType::get(parameter.shape, scalarTypeOf(tensor)), tensor,
      ValueRange());
}

/// inner_product x, (cast(w) - z) * s
///     -> inner_product x, w weights_scale(s) weights_zero_point(z)
/// inner_product x, bf16(w) * s -> inner_product x, reorder w input_scale(s)
///
/// The second form keeps a rounding that a parameter of the product would lose.
LogicalResult absorbDequantization(InnerProductOp op, PatternRewriter &rewriter,
                                   RangeAnalysis &ranges, bool isWeights) {
  Factor factor{op, isWeights};
  Value tensor = factor.tensor();
  std::optional<Dequantization> found = findDequantization(
      tensor, /*modulo32=*/sumsIntegers(op) && !sumsIn64Bits(op), ranges);
  if (!found)
    return failure();
  std::optional<std::string> reason = whyNotInLoads(factor, *found);
  if (!reason && !found->isRounded)
    reason = whyNotAbsorb(factor, *found, ranges);
  if (reason)
    return rewriter.notifyMatchFailure(op, "the conversion of the " +
                                               factor.name() +
                                               " stays apart: " + *reason);
  if (auto reorder = tensor.getDefiningOp<ReorderOp>();
      found->isRounded && reorder && reorder.hasParameters())
    return rewriter.notifyMatchFailure(
        op, "the dequantization of the " + factor.name() +
                " rounds to a narrow float, so it stays a reorder");

  Location location = op.getLoc();
  Value stored = createParameter(
      rewriter, location, {found->stored, llvm::to_vector(shapeOf(tensor))});
  Value scale = createParameter(rewriter, location, found->scale);
  Value zeroPoint = createParameter(rewriter, location, found->zeroPoint,
                                    /*isZeroPoint=*/true);
  if (found->isRounded) {
    remarkMade(op, "raise-dequantization",
               "the ops dequantize the " + factor.name() +
                   " with one rounding");
    auto reorder =
        ReorderOp::create(rewriter, location, withoutLayout(tensor), stored);
    if (scale)
      reorder.getInputScaleMutable().assign(scale);
    if (zeroPoint)
      reorder.getInputZeroPointMutable().assign(zeroPoint);
    readInstead(rewriter, factor, reorder, factor.letters());
    return success();
  }
  remarkMade(op, foldName,
             "the product reads the " + factor.name() + " as " +
                 StringRef(nameOf(elementTypeOf(stored))) +
                 (zeroPoint ? ", with a zero point" : "") +
                 (scale ? ", with a scale" : ""));
  rewriter.modifyOpInPlace(op, [&] {
    factor.assign(stored, scale ? scale : factor.scale(),
                  zeroPoint ? zeroPoint : factor.zeroPoint());
  });
  return success();
}

} // namespace
} // namespace postfuse::canonicalize

void postfuse::populateFoldIntoProductPatterns(RewritePatternSet &patterns,
                                               RewriteListener &listener) {
  using namespace canonicalize;
  for (auto absorbView : {absorbTranspose, absorbBroadcast})
    for (bool isWeights : {true, false})
      addPattern(patterns, foldName, absorbView, isWeights);
  for (bool isWeights : {true, false})
    addPattern(patterns, foldName, absorbUnitAxes, listener, isWeights);
  for (bool isWeights : {true, false})
    addPattern(patterns, foldName, absorbDequantization, listener, isWeights);
  populateWideSumPatterns(patterns, listener);
}
