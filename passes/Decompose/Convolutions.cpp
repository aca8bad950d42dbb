// Rewrites of one convolution into another, which Windows.cpp then takes apart.

#include "Decompose/Spatial.h"
#include "Graph/Tensors.h"
#include "Rewrite/Pattern.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

static void assignIfPresent(MutableOperandRange operand, Value value) {
  if (value)
    operand.assign(value);
}

/// The dequantization to `f32` of integers of at most 8 bits that makes
/// `tensor`, if its parameters vary along no axis but `axis`.
static ReorderOp findChannelDequantization(Value tensor,
                                           std::optional<int64_t> axis) {
  auto reorder = tensor.getDefiningOp<ReorderOp>();
  if (!reorder || !isDequantization(reorder) ||
      elementTypeOf(reorder) != ElementType::F32 ||
      bitWidth(elementTypeOf(reorder.getInput())) > 8 ||
      reorder.getInput().getType().getShape() != reorder.getType().getShape())
    return {};
  if (Value zeroPoint = reorder.getInputZeroPoint();
      zeroPoint &&
      elementTypeOf(zeroPoint) != elementTypeOf(reorder.getInput()))
    return {};
  const SmallVector<OperandMap, 2> maps = mapsOf(reorder);
  for (const OperandMap &map : llvm::drop_begin(maps))
    for (auto [own, extent] :
         llvm::zip(map.axes, tensorTypeOf(map.operand).getShape()))
      if (extent != 1 &&
          (own.source != axis || extent != reorder.getType().getDimSize(*axis)))
        return {};
  return reorder;
}

/// convolution(reorder x input_scale(s), reorder w input_scale(t))
///   -> convolution x, w source_scale(s) weights_scale(t)
static LogicalResult absorbDequantizations(ConvolutionOp op,
                                           PatternRewriter &rewriter) {
  std::optional<int64_t> outputAxis;
  if (!op.getTransposed() || op.getGroups() == 1)
    outputAxis = op.getTransposed() ? 1 : 0;
  RankedTensorType type = op.getWeights().getType();
  ReorderOp source = findChannelDequantization(op.getSource(), std::nullopt);
  ReorderOp weights = findChannelDequantization(op.getWeights(), outputAxis);
  if (!source || !weights || !isFloat(elementTypeOf(op)) ||
      op->getNumOperands() > (op.getBias() ? 3 : 2) || !type.hasStaticShape() ||
      type.getNumElements() == 0)
    return failure();
  // Each factor, less its zero point, is at most 255 in magnitude.
  constexpr int64_t mostTerms = INT32_MAX / (UINT8_MAX * UINT8_MAX);
  int64_t outputs = op.getTransposed() ? type.getDimSize(1) * op.getGroups()
                                       : type.getDimSize(0);
  if (type.getNumElements() / outputs > mostTerms)
    return rewriter.notifyMatchFailure(
        op, "a sum of that many integers could overflow");

  remarkMade(op, "fold-into-convolution",
             "convolution sums the quantized integers, and scales the sum");
  SpatialBuilder builder(op, rewriter);
  auto flatten = [&](Value parameter) {
    if (!parameter)
      return parameter;
    RankedTensorType own = tensorTypeOf(parameter);
    int64_t count = own.getNumElements();
    return builder.replaceAxes(parameter, 0, own.getRank(),
                               count == 1 ? ArrayRef<int64_t>()
                                          : ArrayRef(count));
  };
  rewriter.modifyOpInPlace(op, [&] {
    op.getSourceMutable().set(source.getInput());
    op.getWeightsMutable().set(weights.getInput());
    assignIfPresent(op.getSourceScaleMutable(),
                    flatten(source.getInputScale()));
    assignIfPresent(op.getSourceZeroPointMutable(),
                    flatten(source.getInputZeroPoint()));
    assignIfPresent(op.getWeightsScaleMutable(),
                    flatten(weights.getInputScale()));
    assignIfPresent(op.getWeightsZeroPointMutable(),
                    flatten(weights.getInputZeroPoint()));
  });
  return success();
}

namespace {

/// A transposed convolution on one axis, as a plain one with `stride` *phases*:
/// result `i * stride + p` is window `i` times the weights of phase `p`.
struct Phases {
  explicit Phases(const WindowAxis &transposed) {
    int64_t stride = transposed.stride;
    // Source element `i - j` adds to that result through element
    // `j * stride + p + low` of the dilated weights.
    int64_t first = llvm::divideFloorSigned(-transposed.low, stride);
    int64_t last =
        llvm::divideFloorSigned(transposed.span() - 1 - transposed.low, stride);
    taps = last - first + 1;
    int64_t added =
        llvm::divideCeilSigned(transposed.leastExtent(), stride) - 1;
    source = {.low = last, .high = added + taps - 1 - last};
    weights.low = -(first * stride + transposed.low);
    weights.high =
        taps * stride - weights.low - transposed.size * transposed.dilation;
    result.high = transposed.leastExtent() - (added + 1) * stride;
  }

  int64_t taps;
  /// How each tensor is padded or cropped.
  WindowAxis source, weights, result;
};

} // namespace

/// The weights of `op` less their zero point, so that zeros can pad them, as
/// `[groups, inputs, outputs, ...]`.
static Value centreWeights(SpatialBuilder &builder, ConvolutionOp op) {
  ArrayRef<int64_t> shape = op.getWeights().getType().getShape();
  int64_t groups = op.getGroups();
  Value weights =
      builder.replaceAxes(op.getWeights(), 0, 1, {groups, shape[0] / groups});
  Value zeroPoint = op.getWeightsZeroPoint();
  if (!zeroPoint || findSplatBits(zeroPoint) == 0)
    return weights;
  if (RankedTensorType own = tensorTypeOf(zeroPoint);
      own.getRank() == 1 && own.getDimSize(0) != 1) {
    SmallVector<int64_t> aligned = {groups, 1, shape[1]};
    aligned.append(shape.size() - 2, 1);
    zeroPoint = builder.replaceAxes(zeroPoint, 0, 1, aligned);
  }
  int width = std::max(bitWidth(elementTypeOf(weights)),
                       bitWidth(elementTypeOf(zeroPoint)));
  Type type = builder.getIntegerType(width <= 8 ? 16 : 64);
  if (isFloat(elementTypeOf(weights)))
    type = builder.getF32Type();
  return BinaryOp::create(builder, BinaryKind::Sub, builder.cast(weights, type),
                          builder.cast(zeroPoint, type));
}

/// Makes `axis` of `weights` into its taps, in reverse, and its phases.
static Value splitPhases(SpatialBuilder &builder, Value weights, int64_t axis,
                         const WindowAxis &window) {
  Phases phases(window);
  Value zero = builder.number(getElementTypeOrSelf(weights), 0);
  auto resize = [&](int64_t at, const WindowAxis &change) {
    WindowAxes changes(tensorTypeOf(weights).getRank() - at);
    changes.front() = change;
    weights = builder.resize(weights, zero, changes);
  };
  weights = builder.replaceAxes(weights, axis, 1, {window.size, 1});
  resize(axis + 1, {.high = window.dilation - 1});
  weights =
      builder.replaceAxes(weights, axis, 2, window.size * window.dilation);
  resize(axis, phases.weights);
  weights = builder.replaceAxes(weights, axis, 1, {phases.taps, window.stride});
  SmallVector<int64_t> offsets(tensorTypeOf(weights).getRank());
  SmallVector<int64_t> steps(offsets.size(), 1);
  offsets[axis] = phases.taps - 1;
  steps[axis] = -1;
  return SliceOp::create(builder, withoutLayout(weights), weights, offsets,
                         steps, ValueRange());
}

/// convolution transposed(x, w) -> interleave(convolution(x, phases of w))
///
/// No product is spent on the zeros that a stride would put between the
/// elements of the source.
static LogicalResult splitTransposed(ConvolutionOp op,
                                     PatternRewriter &rewriter) {
  if (!op.getTransposed())
    return failure();
  remarkMade(op, "decompose-window",
             "a transposed convolution becomes a plain one, with output "
             "channels for each position within a stride");
  SpatialBuilder builder(op, rewriter);
  WindowAxes windows = op.getWindows();
  int64_t spatial = std::ssize(windows);
  int64_t groups = op.getGroups();
  int64_t outputs = op.getWeights().getType().getDimSize(1);

  // The new weights are `[groups, phases..., outputs, inputs, taps...]`.
  Value weights = centreWeights(builder, op);
  SmallVector<int64_t> order = {0, 2, 1};
  SmallVector<int64_t> channels = {groups, outputs};
  WindowAxes plain, cropsOfResult;
  for (int64_t axis = 0; axis < spatial; ++axis) {
    weights = splitPhases(builder, weights, 3 + 2 * axis, windows[axis]);
    order.insert(order.begin() + 1 + axis, 4 + 2 * axis);
    order.push_back(3 + 2 * axis);
    channels.insert(channels.end() - 1, windows[axis].stride);
    Phases phases(windows[axis]);
    auto [low, high] = std::pair(phases.source.low, phases.source.high);
    plain.push_back({phases.taps, 1, 1, std::max<int64_t>(low, 0),
                     std::max<int64_t>(high, 0)});
    // Cropping the result keeps a short source from being cropped to nothing.
    cropsOfResult.push_back(
        {.low = std::min<int64_t>(low, 0) * windows[axis].stride,
         .high = std::min<int64_t>(high, 0) * windows[axis].stride +
                 phases.result.high});
  }
  int64_t channelCount = ShapedType::getNumElements(channels);
  weights = builder.replaceAxes(builder.transpose(weights, order), 0,
                                channels.size(), channelCount);

  auto repeat = [&](Value parameter) {
    if (!parameter || tensorTypeOf(parameter).getRank() == 0 ||
        tensorTypeOf(parameter).getDimSize(0) == 1)
      return parameter;
    SmallVector<int64_t> shape(channels.size(), 1);
    shape.front() = groups;
    shape.back() = outputs;
    Value repeated = BroadcastOp::create(
        builder, withoutLayout(parameter).clone(channels),
        builder.replaceAxes(parameter, 0, 1, shape), ValueRange());
    return builder.replaceAxes(repeated, 0, channels.size(), channelCount);
  };
  Value bias = repeat(op.getBias());
  Value scale = repeat(op.getWeightsScale());
  auto convolution =
      ConvolutionOp::create(builder, op.getType().getElementType(),
                            op.getSource(), weights, plain, groups);
  assignIfPresent(convolution.getBiasMutable(), bias);
  assignIfPresent(convolution.getSourceScaleMutable(), op.getSourceScale());
  assignIfPresent(convolution.getSourceZeroPointMutable(),
                  op.getSourceZeroPoint());
  assignIfPresent(convolution.getWeightsScaleMutable(), scale);

  // Each phase goes behind its own spatial axis, and is merged with it.
  SpatialBuilder::Extents shape = builder.shapeOf(convolution);
  shape[1] = builder.getIndexAttr(groups * outputs);
  order = {0, 1, 2 + spatial};
  for (int64_t axis = 0; axis < spatial; ++axis) {
    order.append({3 + spatial + axis, 2 + axis});
    shape[2 + axis] = builder.multiply(shape[2 + axis], windows[axis].stride);
  }
  Value result = builder.transpose(
      builder.replaceAxes(convolution, 1, 1, channels), order);
  return replaceResult(
      rewriter, op,
      builder.resize(builder.reshape(result, shape), {}, cropsOfResult));
}

void populateConvolutionRewrites(RewritePatternSet &patterns) {
  addPattern(patterns, "fold-into-convolution", absorbDequantizations);
  addPattern(patterns, "decompose-window", splitTransposed);
}

} // namespace postfuse
