// Inner products that no one kernel can express, as ops that each fit in one.

#include "Analysis/Constants.h"
#include "Analysis/Products.h"
#include "Decompose/Prepare.h"
#include "Graph/Tensors.h"
#include "Rewrite/Pattern.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

constexpr StringLiteral remarkName = "decompose-product";

static int widthOf(Value tensor) { return bitWidth(elementTypeOf(tensor)); }

/// The letters of the axes that `parameter` of `factor` has.
static std::string lettersOf(Factor factor, Value parameter) {
  std::string letters = factor.letters();
  return letters.substr(letters.size() - tensorTypeOf(parameter).getRank());
}

/// The extent of the axis `letter` of `tensor`, whose axes are `letters`; 1 if
/// it has none.
static int64_t extentOf(Value tensor, StringRef letters, char letter) {
  return letters.contains(letter)
             ? tensorTypeOf(tensor).getDimSize(letters.find(letter))
             : 1;
}

namespace {

class Decomposer {
public:
  Decomposer(InnerProductOp op, PatternRewriter &rewriter)
      : op(op), axes(op.getProductAxes()), rewriter(rewriter),
        builder(op.getLoc(), rewriter) {}

  void dequantize(Factor factor);
  void subtractZeroPoint(Factor factor);
  void compensateGroups(Factor factor);
  void multiplyAndReduce();

private:
  Value reorder(Value input, Type element, Value scale = {},
                Value zeroPoint = {});
  Value wrapTo(Value input, Type element);
  Value reshape(Value input, ArrayRef<int64_t> shape);
  Value sum(Value input, ArrayRef<int64_t> summed);
  Value arrange(Value input, StringRef from, StringRef to);
  Value fill(Value like, TypedAttr number);
  Value expandFloats(Value parameter, Value described);
  Value expandIntegers(Value parameter, Value described);
  Value centre(Factor factor);
  Value sumGroups(Factor factor, Value groups, StringRef groupLetters);
  void finish(Value sums);

  InnerProductOp op;
  ProductAxes axes;
  PatternRewriter &rewriter;
  ImplicitLocOpBuilder builder;
};

} // namespace

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

Value Decomposer::reorder(Value input, Type element, Value scale,
                          Value zeroPoint) {
  auto result =
      ReorderOp::create(builder, withElementType(input, element), input);
  if (scale)
    result.getInputScaleMutable().assign(scale);
  if (zeroPoint)
    result.getInputZeroPointMutable().assign(zeroPoint);
  return result;
}

Value Decomposer::wrapTo(Value input, Type element) {
  if (getElementTypeOrSelf(input) == element)
    return input;
  return CastOp::create(builder, withElementType(input, element), input);
}

/// `shape` has the dynamic extents of `input`, in the same order.
Value Decomposer::reshape(Value input, ArrayRef<int64_t> shape) {
  if (tensorTypeOf(input).getShape() == shape)
    return input;
  return ReshapeOp::create(
      builder, RankedTensorType::get(shape, getElementTypeOrSelf(input)), input,
      createDynamicExtents(builder, input));
}

Value Decomposer::sum(Value input, ArrayRef<int64_t> summed) {
  SmallVector<int64_t> shape(tensorTypeOf(input).getShape());
  for (int64_t axis : summed)
    shape[axis] = 1;
  return ReduceOp::create(builder, withoutLayout(input).clone(shape),
                          ReduceKind::Sum, input, summed);
}

/// `input`, whose axes are `from`, with the axes `to`. An axis that only one of
/// them has is of extent 1.
Value Decomposer::arrange(Value input, StringRef from, StringRef to) {
  auto permutation = llvm::to_vector(llvm::seq<int64_t>(std::ssize(from)));
  llvm::sort(permutation, [&](int64_t left, int64_t right) {
    return std::pair(to.find(from[left]), left) <
           std::pair(to.find(from[right]), right);
  });
  auto shape = llvm::map_to_vector(
      to, [&](char letter) { return extentOf(input, from, letter); });
  if (!llvm::is_sorted(permutation))
    input = TransposeOp::create(builder, input, permutation);
  return reshape(input, shape);
}

/// A tensor with the shape of `like` that is full of `number`.
Value Decomposer::fill(Value like, TypedAttr number) {
  Value scalar = createScalar(builder, op.getLoc(), number);
  return BroadcastOp::create(builder, withElementType(like, number.getType()),
                             scalar, createDynamicExtents(builder, like));
}

/// The `parameter` of each element of `described`, as f32: ones, scaled by it.
Value Decomposer::expandFloats(Value parameter, Value described) {
  return reorder(fill(described, builder.getF32FloatAttr(1)),
                 builder.getF32Type(), parameter);
}

/// The same as i64: zeros, with it as their zero point.
Value Decomposer::expandIntegers(Value parameter, Value described) {
  Value zeroPoint = wrapTo(parameter, builder.getI64Type());
  Value zeros = fill(described, builder.getI64IntegerAttr(0));
  auto result = ReorderOp::create(builder, zeros.getType(), zeros);
  result.getOutputZeroPointMutable().assign(zeroPoint);
  return result;
}

/// The integers of `factor` less their zero point, in a type that a contraction
/// reads, or in i64 if the sum needs that.
Value Decomposer::centre(Factor factor) {
  Value tensor = factor.tensor();
  if (Value zeroPoint = factor.zeroPoint();
      zeroPoint && std::max(widthOf(tensor), widthOf(zeroPoint)) == 64) {
    // The sum wraps, where a reorder that subtracts would saturate.
    tensor = BinaryOp::create(builder, BinaryKind::Sub,
                              wrapTo(tensor, builder.getI64Type()),
                              expandIntegers(zeroPoint, tensor));
  } else if (zeroPoint) {
    bool isNarrow = widthOf(tensor) <= 8 && widthOf(zeroPoint) <= 8;
    tensor = reorder(tensor, builder.getIntegerType(isNarrow ? 16 : 64), {},
                     zeroPoint);
  }
  if (elementTypeOf(tensor) == ElementType::Bool)
    return wrapTo(tensor, builder.getI8Type());
  if (widthOf(tensor) == 64 && widthOf(op) < 64)
    return wrapTo(tensor, builder.getI32Type());
  return tensor;
}

/// The sums of the centred `factor` over as many equal groups of each summed
/// axis as `groups`, whose axes are `groupLetters`, has elements there.
Value Decomposer::sumGroups(Factor factor, Value groups,
                            StringRef groupLetters) {
  SmallVector<int64_t> split;
  SmallVector<int64_t> summed;
  SmallVector<int64_t> shape;
  std::string letters = factor.letters();
  for (char letter : letters) {
    int64_t extent = extentOf(factor.tensor(), letters, letter);
    if (!axes.isSummed(letter)) {
      split.push_back(shape.emplace_back(extent));
      continue;
    }
    int64_t count = shape.emplace_back(extentOf(groups, groupLetters, letter));
    if (count == 1)
      split.push_back(extent);
    else
      split.append({count, extent / count});
    summed.push_back(std::ssize(split) - 1);
  }
  Value terms = wrapTo(centre(factor), builder.getI32Type());
  return reshape(sum(reshape(terms, split), summed), shape);
}

/// Replaces `op` by its integer `sums`, scaled, with its bias and converted.
void Decomposer::finish(Value sums) {
  Type type = getElementTypeOrSelf(sums);
  if (op.getSourceScale() || op.getWeightsScale() || isFloat(elementTypeOf(op)))
    type = builder.getF32Type();
  sums = wrapTo(sums, type);
  for (Factor factor : {Factor::sourceOf(op), Factor::weightsOf(op)})
    if (Value scale = factor.scale())
      sums = reorder(sums, type,
                     arrange(scale, lettersOf(factor, scale), axes.result));
  if (Value bias = op.getBias())
    sums =
        BinaryOp::create(builder, BinaryKind::Add, sums, reorder(bias, type));
  rewriter.replaceOpWithNewOp<ReorderOp>(op, op.getType(), sums);
}

//===----------------------------------------------------------------------===//
// Rewrites
//===----------------------------------------------------------------------===//

/// inner_product(x, scale, zero_point) -> inner_product(reorder(x, ...) : f32)
void Decomposer::dequantize(Factor factor) {
  Type f32 = builder.getF32Type();
  Value tensor = factor.tensor();
  Value zeroPoint = factor.zeroPoint();
  if (zeroPoint && isFloat(elementTypeOf(zeroPoint))) {
    Value zeros = expandFloats(std::exchange(zeroPoint, {}), tensor);
    tensor =
        BinaryOp::create(builder, BinaryKind::Sub, reorder(tensor, f32), zeros);
  }
  factor.assign(reorder(tensor, f32, factor.scale(), zeroPoint), {}, {});
}

/// inner_product(x, zero_point) -> inner_product(x - zero_point)
void Decomposer::subtractZeroPoint(Factor factor) {
  factor.assign(centre(factor), factor.scale(), {});
}

/// Whether the zero point of `factor` is constant over groups of several terms,
/// and has one value or a full axis of them elsewhere.
static bool canCompensateGroups(Factor factor) {
  Value zeroPoint = factor.zeroPoint();
  if (!zeroPoint || !isReadable(elementTypeOf(zeroPoint)))
    return false;
  ProductAxes axes = factor.op.getProductAxes();
  std::string letters = factor.letters();
  std::string otherLetters = factor.other().letters();
  int64_t splitRank = std::ssize(otherLetters);
  bool hasGroups = false;
  for (char letter : letters) {
    int64_t extent = extentOf(factor.tensor(), letters, letter);
    int64_t count = extentOf(zeroPoint, lettersOf(factor, zeroPoint), letter);
    if (!axes.isSummed(letter)) {
      if (count != 1 && count != extent)
        return false;
      continue;
    }
    if (count == 1) {
      hasGroups |= extent != 1;
      continue;
    }
    // A dynamic extent is negative.
    if (count <= 0 ||
        extent != extentOf(factor.other().tensor(), otherLetters, letter) ||
        extent <= 0)
      return false;
    hasGroups |= count < extent;
    ++splitRank;
  }
  return hasGroups && splitRank <= maxTensorRank;
}

/// inner_product(x, w, zero_point in groups)
///   -> inner_product(x, w) - inner_product(group sums of x, zero_point)
///
/// This holds modulo 2^32, so the large product keeps its narrow operands.
/// It also keeps the other factor's zero point.
void Decomposer::compensateGroups(Factor factor) {
  Type i32 = builder.getI32Type();
  Factor other = factor.other();
  std::string letters = factor.letters();
  Value zeroPoint = arrange(factor.zeroPoint(),
                            lettersOf(factor, factor.zeroPoint()), letters);
  Value sums = sumGroups(other, zeroPoint, letters);
  auto shape = llvm::map_to_vector(axes.result, [&](char letter) {
    int64_t own = extentOf(zeroPoint, letters, letter);
    return own == 1 ? extentOf(sums, other.letters(), letter) : own;
  });
  Value correction =
      InnerProductOp::create(builder, RankedTensorType::get(shape, i32),
                             factor.isWeights ? sums : zeroPoint,
                             factor.isWeights ? zeroPoint : sums, axes);

  auto plain = InnerProductOp::create(builder, withElementType(op, i32),
                                      op.getSource(), op.getWeights(), axes);
  Factor{plain, other.isWeights}.assign(other.tensor(), {}, other.zeroPoint());
  finish(BinaryOp::create(builder, BinaryKind::Sub, plain, correction));
}

/// inner_product(x, w) : i64 -> reduce sum (x * w), over the axes of both
void Decomposer::multiplyAndReduce() {
  std::string letters = axes.result;
  SmallVector<int64_t> summed;
  for (char letter : axes.source)
    if (axes.isSummed(letter)) {
      summed.push_back(std::ssize(letters));
      letters += letter;
    }
  auto widen = [&](Factor factor) {
    return arrange(wrapTo(centre(factor), builder.getI64Type()),
                   factor.letters(), letters);
  };
  Value source = widen(Factor::sourceOf(op));
  Value weights = widen(Factor::weightsOf(op));
  Value terms = BinaryOp::create(builder, BinaryKind::Mul, source, weights);
  finish(arrange(sum(terms, summed), letters, axes.result));
}

/// Whether `factor` is a constant of 4 or 8 bits that is dequantized, by the
/// product or on the way to it.
static bool isQuantizedConstant(Factor factor) {
  bool isDequantized = factor.zeroPoint() || factor.varies(factor.scale());
  Value tensor = factor.tensor();
  while (Operation *op = tensor.getDefiningOp()) {
    if (!isCheapToRedo(op) || isa<IotaOp>(op))
      break;
    isDequantized |= isDequantization(op);
    tensor = op->getOperand(0);
  }
  return isDequantized && isQuantized(elementTypeOf(tensor)) &&
         isGivenConstant(tensor);
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

std::optional<std::string> whyNotSumIn64Bits(InnerProductOp op) {
  ProductAxes axes = op.getProductAxes();
  int64_t letters =
      std::ssize(axes.result) + llvm::count_if(axes.source, [&](char letter) {
        return axes.isSummed(letter);
      });
  if (letters <= maxTensorRank)
    return std::nullopt;
  return llvm::formatv("expected at most {0} different letters in the axes of "
                       "an inner product that sums in i64, got {1}",
                       maxTensorRank, letters)
      .str();
}

/// inner_product(x, w) : i64 -> reduce sum (x * w)
static LogicalResult expandWideSum(InnerProductOp op,
                                   PatternRewriter &rewriter) {
  if (!sumsIn64Bits(op))
    return failure();
  if (std::optional<std::string> reason = whyNotSumIn64Bits(op))
    return rewriter.notifyMatchFailure(op, *reason);
  remarkMade(op, remarkName,
             "inner_product becomes a multiplication and a reduction: a "
             "contraction does not sum in 64 bits");
  Decomposer(op, rewriter).multiplyAndReduce();
  return success();
}

/// inner_product(w, x) "nk,km->nm" -> inner_product(x, w) "km,nk->nm"
static LogicalResult swapFactors(InnerProductOp op, PatternRewriter &rewriter) {
  Factor source = Factor::sourceOf(op);
  Factor weights = Factor::weightsOf(op);
  if (sumsIntegers(op) || !isQuantizedConstant(source) ||
      isQuantizedConstant(weights))
    return failure();
  remarkMade(op, remarkName,
             "the source and the weights of inner_product change places: a "
             "contraction dequantizes only its weights");
  ProductAxes axes = op.getProductAxes();
  std::swap(axes.source, axes.weights);
  std::array moved = {source.tensor(), source.scale(), source.zeroPoint()};
  rewriter.modifyOpInPlace(op, [&] {
    source.assign(weights.tensor(), weights.scale(), weights.zeroPoint());
    weights.assign(moved[0], moved[1], moved[2]);
    op.setAxes(axes.str());
  });
  return success();
}

/// inner_product(x, w, parameters) -> inner_product(x, convert(w, parameters)),
/// or two products, where a contraction cannot read that factor as it is.
static LogicalResult takeOutParameters(InnerProductOp op,
                                       PatternRewriter &rewriter,
                                       bool isWeights) {
  Factor factor{op, isWeights};
  std::optional<StringRef> obstacle = findObstacle(factor);
  if (!obstacle || sumsIn64Bits(op))
    return failure();
  Decomposer decomposer(op, rewriter);
  bool isInteger = sumsIntegers(op);
  bool isGrouped = factor.varies(factor.zeroPoint());
  // Of two zero points that do not vary, that of the weights is taken out:
  // this costs a pass over the source, which is mostly the smaller one.
  Factor compensated = isGrouped ? factor : Factor::weightsOf(op);
  if (isInteger && (isGrouped || isReadable(elementTypeOf(factor.tensor()))) &&
      canCompensateGroups(compensated)) {
    remarkMade(op, remarkName,
               "a second product compensates for the zero point of the " +
                   compensated.name() + ": " +
                   (isGrouped ? "it is constant over groups" : *obstacle));
    decomposer.compensateGroups(compensated);
    return success();
  }
  remarkMade(op, remarkName,
             "a conversion of the " + factor.name() +
                 " goes before inner_product: " + *obstacle);
  rewriter.modifyOpInPlace(op, [&] {
    isInteger ? decomposer.subtractZeroPoint(factor)
              : decomposer.dequantize(factor);
  });
  return success();
}

void populateProductDecompositionPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, remarkName, expandWideSum);
  addPattern(patterns, remarkName, swapFactors);
  for (bool isWeights : {true, false})
    addPattern(patterns, remarkName, takeOutParameters, isWeights);
}

} // namespace postfuse
