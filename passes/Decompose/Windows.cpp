// Convolutions and poolings as sums over windows. The channels become the last
// axis, so they are the innermost loop: the depth of a contraction runs over
// the taps and then the channels, and its columns are the output channels.

#include "Decompose/Spatial.h"
#include "Graph/Tensors.h"
#include "Rewrite/Pattern.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// A depthwise convolution with fewer outputs for each channel would leave most
/// lanes of a contraction idle.
constexpr int64_t leastColumns = 8;
/// Up to this extent, a constant holds the number of elements in each window.
constexpr int64_t mostCountedWindows = 1 << 16;

/// Reduces the taps of `[N, windows..., taps..., ...]`, and drops their axes.
static Value reduceTaps(SpatialBuilder &builder, ReduceKind kind, Value terms,
                        int64_t spatial) {
  RankedTensorType type = tensorTypeOf(terms);
  if (llvm::count(type.getShape().slice(1 + spatial, spatial), 1) != spatial)
    return builder.reduceAxes(kind, terms, 1 + spatial, spatial);
  // One tap fuses like any elementwise op. A sum still starts from +0.
  Value term = builder.replaceAxes(terms, 1 + spatial, spatial, {});
  if (kind != ReduceKind::Sum)
    return term;
  return BinaryOp::create(builder, BinaryKind::Add, term,
                          builder.number(type.getElementType(), 0));
}

/// Replaces `op` by `result`, whose channels are last.
static LogicalResult replaceFromChannelsLast(PatternRewriter &rewriter,
                                             Operation *op, Value result) {
  SpatialBuilder builder(op, rewriter);
  return replaceResult(
      rewriter, op,
      builder.moveAxis(result, tensorTypeOf(result).getRank() - 1, 1));
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

namespace {

/// The operands of a convolution, with an axis for the groups if there are any.
struct GroupedOperands {
  GroupedOperands(SpatialBuilder &builder, ConvolutionOp op)
      : builder(builder), op(op), groups(op.getGroups()),
        spatial(op.getType().getRank() - 2) {
    source =
        builder.slide(op.getSource(), op.getSourceZeroPoint(), op.getWindows());
    source =
        split(source, 1 + 2 * spatial, op.getSource().getType().getDimSize(1));
    weights =
        split(op.getWeights(), 0, op.getWeights().getType().getDimSize(0));
  }

  Value split(Value tensor, size_t axis, int64_t channels) const {
    return groups == 1 ? tensor
                       : builder.replaceAxes(tensor, axis, 1,
                                             {groups, channels / groups});
  }

  /// A parameter of each output channel, followed by `trailing` axes of 1.
  Value perChannel(Value parameter, size_t trailing = 0) const {
    if (!parameter || tensorTypeOf(parameter).getRank() == 0 ||
        tensorTypeOf(parameter).getDimSize(0) == 1)
      return parameter;
    parameter = split(parameter, 0, op.getWeights().getType().getDimSize(0));
    return builder.replaceAxes(parameter, tensorTypeOf(parameter).getRank(), 0,
                               SmallVector<int64_t>(trailing, 1));
  }

  SpatialBuilder &builder;
  mutable ConvolutionOp op;
  int64_t groups;
  int64_t spatial;
  /// `[N, windows..., taps..., groups, inputs]`.
  Value source;
  /// `[groups, outputs, inputs, taps...]`.
  Value weights;
};

} // namespace

/// inner_product(source, weights) axes "nhwuvgc,gocuv->nhwgo"
static Value contractWindows(const GroupedOperands &operands) {
  SpatialBuilder &builder = operands.builder;
  int64_t spatial = operands.spatial;
  Value source = operands.source;
  Value weights = operands.weights;
  ConvolutionOp op = operands.op;
  std::string pixel = StringRef("dhw").take_back(spatial).str();
  std::string taps = StringRef("tuv").take_back(spatial).str();
  std::string group = operands.groups == 1 ? "" : "g";
  ProductAxes axes{"n" + pixel + taps + group + "c", group + "oc" + taps,
                   "n" + pixel + group + "o"};
  SmallVector<int64_t> shape(
      tensorTypeOf(source).getShape().take_front(1 + spatial));
  llvm::append_range(shape,
                     tensorTypeOf(weights).getShape().drop_back(1 + spatial));
  return InnerProductOp::create(
      builder, withoutLayout(op).clone(shape), source, weights,
      operands.perChannel(op.getBias()), op.getSourceScale(),
      op.getSourceZeroPoint(),
      operands.perChannel(op.getWeightsScale(), 1 + spatial),
      operands.perChannel(op.getWeightsZeroPoint(), 1 + spatial),
      builder.getStringAttr(axes.str()));
}

/// Whether `f32`, which multiplies and adds in one step, holds each sum of the
/// integers of a depthwise convolution.
static bool isExactInFloats(ConvolutionOp op) {
  const auto isByte = [](Value tensor) {
    return !tensor || bitWidth(elementTypeOf(tensor)) <= 8;
  };
  // A factor less its zero point may mix a signed byte with an unsigned one.
  constexpr int64_t mostTerms = (1 << 24) / (383 * 383);
  ArrayRef<int64_t> taps = op.getWeights().getType().getShape().drop_front(2);
  return ShapedType::getNumElements(taps) <= mostTerms &&
         isByte(op.getSource()) && isByte(op.getWeights()) &&
         isByte(op.getSourceZeroPoint()) && isByte(op.getWeightsZeroPoint());
}

/// reduce sum (source * weights), where each group has one input channel.
static Value multiplyWindows(const GroupedOperands &operands) {
  SpatialBuilder &builder = operands.builder;
  ConvolutionOp op = operands.op;
  ElementType result = elementTypeOf(op);
  Type type = builder.getIntegerType(std::max(bitWidth(result), 32));
  const Type sumType = type;
  const bool sumsFloats = isFloat(elementTypeOf(op.getSource())) ||
                          isFloat(elementTypeOf(op.getWeights()));
  if (sumsFloats || isExactInFloats(op))
    type = builder.getF32Type();
  // If there are more groups than outputs of each, the groups go last, so that
  // vectors run along the source.
  const auto swapLast = [&](Value tensor) {
    const int64_t rank = tensorTypeOf(tensor).getRank();
    const int64_t outputs = op.getType().getDimSize(1) / operands.groups;
    return rank < 2 || outputs == 1 || outputs > operands.groups
               ? tensor
               : builder.moveAxis(tensor, rank - 1, rank - 2);
  };
  const auto perChannel = [&](Value parameter) {
    return swapLast(operands.perChannel(parameter));
  };
  auto centre = [&](Value factor, Value zeroPoint) -> Value {
    factor = builder.cast(factor, type);
    if (!zeroPoint || findSplatBits(zeroPoint) == 0)
      return factor;
    return BinaryOp::create(builder, BinaryKind::Sub, factor,
                            builder.cast(perChannel(zeroPoint), type));
  };
  auto tapsFirst = llvm::to_vector(llvm::seq<int64_t>(2, 2 + operands.spatial));
  tapsFirst.append({0, 1});
  Value weights = swapLast(builder.transpose(
      builder.replaceAxes(operands.weights, 2, 1, {}), tapsFirst));
  Value source = centre(swapLast(operands.source), op.getSourceZeroPoint());
  Value terms = BinaryOp::create(builder, BinaryKind::Mul, source,
                                 centre(weights, op.getWeightsZeroPoint()));
  Value sums = reduceTaps(builder, ReduceKind::Sum, terms, operands.spatial);

  if (op.getSourceScale() || op.getWeightsScale() || isFloat(result))
    type = builder.getF32Type();
  else if (!sumsFloats)
    type = sumType;
  sums = builder.cast(sums, type);
  auto apply = [&](BinaryKind kind, Value parameter) {
    if (!parameter)
      return;
    parameter = perChannel(parameter);
    sums = BinaryOp::create(builder, kind, sums,
                            builder.createOrFold<ReorderOp>(
                                withElementType(parameter, type), parameter));
  };
  apply(BinaryKind::Mul, op.getSourceScale());
  apply(BinaryKind::Mul, op.getWeightsScale());
  apply(BinaryKind::Add, op.getBias());
  return swapLast(builder.createOrFold<ReorderOp>(
      withElementType(sums, getElementTypeOrSelf(op)), sums));
}

/// convolution(x, w) -> transpose(inner_product(window(transpose(pad(x))), w))
static LogicalResult decomposeConvolution(ConvolutionOp op,
                                          PatternRewriter &rewriter) {
  if (op.getTransposed())
    return failure();
  SpatialBuilder builder(op, rewriter);
  GroupedOperands operands(builder, op);
  ArrayRef<int64_t> weights = op.getWeights().getType().getShape();
  bool isDepthwise = operands.groups > 1 && weights[1] == 1 &&
                     weights[0] / operands.groups < leastColumns;
  remarkMade(op, "decompose-window",
             isDepthwise ? "convolution becomes a reduction over windows: each "
                           "channel has weights of its own"
                         : "convolution becomes an inner product of windows");
  Value result =
      isDepthwise ? multiplyWindows(operands) : contractWindows(operands);
  if (operands.groups > 1)
    result = builder.replaceAxes(result, 1 + operands.spatial, 2, weights[0]);
  return replaceFromChannelsLast(rewriter, op, result);
}

//===----------------------------------------------------------------------===//
// Poolings
//===----------------------------------------------------------------------===//

/// The least or the greatest value of `type`, which is an infinity if it has
/// one.
static TypedAttr extremeOf(Type type, bool isLeast) {
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &semantics = real.getFloatSemantics();
    return FloatAttr::get(type, APFloat::semanticsHasInf(semantics)
                                    ? APFloat::getInf(semantics, isLeast)
                                    : APFloat::getLargest(semantics, isLeast));
  }
  unsigned width = type.getIntOrFloatBitWidth();
  APInt least = isSignedInteger(*findElementType(type))
                    ? APInt::getSignedMinValue(width)
                    : APInt::getZero(width);
  return IntegerAttr::get(type, isLeast ? least : ~least);
}

/// How many elements of the input lie in each window, as `[windows..., 1]`.
static Value countElements(SpatialBuilder &builder, PoolOp op) {
  Type f32 = builder.getF32Type();
  WindowAxes windows = op.getWindows();
  ArrayRef<int64_t> extents = op.getInput().getType().getShape().drop_front(2);
  auto isPadded = [&](const WindowAxis &window) {
    return !op.getCountPadding() && window.low + window.high > 0;
  };
  float unpadded = 1;
  Value counts;
  for (auto [axis, window, extent] : llvm::enumerate(windows, extents)) {
    if (!isPadded(window)) {
      unpadded *= window.size;
      continue;
    }
    Value own;
    if (ShapedType::isStatic(extent) &&
        window.countIn(extent) <= mostCountedWindows) {
      SmallVector<float> numbers;
      for (int64_t index = 0; index < window.countIn(extent); ++index) {
        auto tapsBefore = [&, window = window](int64_t edge) {
          int64_t distance = edge + window.low - index * window.stride;
          return std::clamp<int64_t>(
              llvm::divideCeilSigned(distance, window.dilation), 0,
              window.size);
        };
        numbers.push_back(tapsBefore(extent) - tapsBefore(0));
      }
      own = arith::ConstantOp::create(
          builder, DenseElementsAttr::get(
                       RankedTensorType::get(std::ssize(numbers), f32),
                       ArrayRef(numbers)));
    } else {
      auto [shape, dynamic] =
          decomposeMixedValues(builder.shapeOf(op.getInput())[2 + axis]);
      shape.insert(shape.begin(), 2, 1);
      Value ones =
          BroadcastOp::create(builder, RankedTensorType::get(shape, f32),
                              builder.number(f32, 1), dynamic);
      own = builder.replaceAxes(
          PoolOp::create(builder, PoolKind::Sum, ones, window), 0, 2, {});
    }
    own = builder.replaceAxes(own, 1, 0,
                              SmallVector<int64_t>(windows.size() - axis, 1));
    counts =
        counts ? BinaryOp::create(builder, BinaryKind::Mul, counts, own) : own;
  }
  if (counts && unpadded == 1)
    return counts;
  Value factor =
      createScalar(builder, op.getLoc(), builder.getF32FloatAttr(unpadded));
  return counts ? BinaryOp::create(builder, BinaryKind::Mul, counts, factor)
                : factor;
}

/// pool(x) -> transpose(reduce(window(transpose(pad(x)))))
static LogicalResult decomposePool(PoolOp op, PatternRewriter &rewriter) {
  remarkMade(op, "decompose-window", "pool becomes a reduction over windows");
  SpatialBuilder builder(op, rewriter);
  Type element = op.getType().getElementType();
  int64_t spatial = op.getType().getRank() - 2;
  ReduceKind kind = op.getKind() == PoolKind::Max   ? ReduceKind::Max
                    : op.getKind() == PoolKind::Min ? ReduceKind::Min
                                                    : ReduceKind::Sum;
  Value identity =
      kind == ReduceKind::Sum
          ? builder.number(element, 0)
          : createScalar(builder, op.getLoc(),
                         extremeOf(element, kind == ReduceKind::Max));
  // Vectors along so few channels would be mostly empty.
  const int64_t channels = op.getType().getDimSize(1);
  Value windows =
      builder.slide(op.getInput(), identity, op.getWindows(),
                    ShapedType::isStatic(channels) && channels < leastColumns);
  if (op.getKind() != PoolKind::Average)
    return replaceFromChannelsLast(rewriter, op,
                                   reduceTaps(builder, kind, windows, spatial));
  Value counts = countElements(builder, op);
  Value sums = reduceTaps(builder, kind,
                          builder.cast(windows, builder.getF32Type()), spatial);
  Value means = BinaryOp::create(builder, BinaryKind::Div, sums, counts);
  return replaceFromChannelsLast(
      rewriter, op,
      builder.createOrFold<ReorderOp>(withElementType(means, element), means));
}

void populateWindowPatterns(RewritePatternSet &patterns) {
  populateConvolutionRewrites(patterns);
  populateTapSplitting(patterns);
  addPattern(patterns, "decompose-window", decomposeConvolution);
  addPattern(patterns, "decompose-window", decomposePool);
}

} // namespace postfuse
