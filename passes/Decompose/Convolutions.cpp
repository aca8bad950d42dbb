// Rewrites of one convolution into another, which Windows.cpp then takes apart.

#include "Decompose/Spatial.h"
#include "Graph/Tensors.h"
#include "Rewrite/Pattern.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <map>
#include <numeric>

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

/// convolution(x, w) -> convolution(x padded further, w padded with its zero)
///
/// Processors multiply bytes four at a time. With few channels, a row of the
/// window is read where it lies only if it has a multiple of four.
static LogicalResult widenWindow(ConvolutionOp op, PatternRewriter &rewriter) {
  constexpr int64_t bytesPerStep = 4;
  const auto isByte = [](Value tensor) {
    return !isFloat(elementTypeOf(tensor)) &&
           bitWidth(elementTypeOf(tensor)) == 8;
  };
  RankedTensorType type = op.getWeights().getType();
  WindowAxes windows = op.getWindows();
  Value zero = op.getWeightsZeroPoint();
  if (op.getTransposed() || op.getGroups() != 1 || !type.hasStaticShape() ||
      !isByte(op.getSource()) || !isByte(op.getWeights()) ||
      windows.back().dilation != 1 || (zero && findSplatBits(zero) != 0))
    return failure();
  const int64_t size = windows.back().size;
  const int64_t added =
      -size & (bytesPerStep / std::gcd(type.getDimSize(1), bytesPerStep) - 1);
  // With more channels, copying the rows costs less than the added products.
  if (added == 0 || 3 * added > size || type.getDimSize(1) > 2 * bytesPerStep)
    return failure();

  remarkMade(op, "widen-window",
             "a window gets weights of zero, so that its rows are whole steps "
             "of four bytes");
  SpatialBuilder builder(op, rewriter);
  Value weights =
      builder.resize(op.getWeights(), builder.number(type.getElementType(), 0),
                     WindowAxis{.high = added});
  SmallVector<int64_t> high =
      llvm::map_to_vector(windows, [](WindowAxis axis) { return axis.high; });
  high.back() += added;
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightsMutable().set(weights);
    op.setHigh(high);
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

/// Consecutive phases of an axis, and the taps through which they are computed.
struct PhaseRun {
  int64_t firstPhase = 0, phases = 1;
  int64_t firstTap = 0, taps = 0, tapStep = 1;
};

} // namespace

/// Divides the phases into runs that have weights at the same taps. The other
/// taps hold zeros, whose product with an infinity or a NaN is not 0.
static SmallVector<PhaseRun> findPhaseRuns(const WindowAxis &window) {
  Phases phases(window);
  std::map<int64_t, PhaseRun> weighted;
  for (int64_t weight = 0; weight < window.size; ++weight) {
    int64_t position = phases.weights.low + weight * window.dilation;
    PhaseRun &run = weighted[position % window.stride];
    run.firstTap = phases.taps - 1 - position / window.stride;
    run.tapStep = window.dilation / std::gcd(window.dilation, window.stride);
    ++run.taps;
  }
  SmallVector<PhaseRun> runs;
  int64_t next = 0;
  auto skipTo = [&](int64_t phase) {
    if (phase > next)
      runs.push_back({.firstPhase = next, .phases = phase - next});
  };
  for (auto [phase, run] : weighted) {
    skipTo(phase);
    run.firstPhase = phase;
    if (!runs.empty() && runs.back().firstTap == run.firstTap &&
        runs.back().taps == run.taps)
      ++runs.back().phases;
    else
      runs.push_back(run);
    next = phase + 1;
  }
  skipTo(window.stride);
  return runs;
}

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

/// The results of `op` in one run of phases of each axis, as
/// `[N, window, phase, ..., groups, outputs]`. `source` is padded for all taps,
/// and `weights` are `[groups, phases..., outputs, inputs, taps...]`.
static Value convolvePhases(SpatialBuilder &builder, ConvolutionOp op,
                            Value source, Value weights,
                            ArrayRef<PhaseRun> runs) {
  int64_t spatial = std::ssize(runs);
  SmallVector<int64_t> shape(tensorTypeOf(weights).getShape());
  SmallVector<int64_t> offsets(shape.size()), steps(shape.size(), 1);
  WindowAxes windows, crops;
  for (auto [axis, run] : llvm::enumerate(runs)) {
    WindowAxis window = {.size = std::max<int64_t>(run.taps, 1),
                         .dilation = run.tapStep};
    size_t phases = 1 + axis, taps = 3 + spatial + axis;
    windows.push_back(window);
    crops.push_back({.low = -run.firstTap,
                     .high = run.firstTap + window.span() - shape[taps]});
    offsets[phases] = run.firstPhase;
    shape[phases] = run.phases;
    offsets[taps] = run.firstTap;
    shape[taps] = window.size;
    steps[taps] = run.tapStep;
  }
  SpatialBuilder::Extents extents = builder.shapeOf(weights);
  if (tensorTypeOf(weights).getShape() != ArrayRef(shape))
    weights =
        SliceOp::create(builder, withoutLayout(weights).clone(shape), weights,
                        offsets, steps, decomposeMixedValues(extents).second);
  source = builder.resize(source, {}, crops);
  // A phase without weights gets only the bias.
  if (llvm::any_of(runs, [](const PhaseRun &run) { return run.taps == 0; }))
    source = BroadcastOp::create(
        builder, withoutLayout(source),
        builder.number(getElementTypeOrSelf(source), 0),
        decomposeMixedValues(builder.shapeOf(source)).second);

  auto channels = ArrayRef(shape).take_front(2 + spatial);
  auto flatten = [&](Value tensor) {
    return builder.replaceAxes(tensor, 0, channels.size(),
                               ShapedType::getNumElements(channels));
  };
  auto repeat = [&](Value parameter) {
    if (!parameter || tensorTypeOf(parameter).getRank() == 0 ||
        tensorTypeOf(parameter).getDimSize(0) == 1)
      return parameter;
    SmallVector<int64_t> aligned(channels.size(), 1);
    aligned.front() = channels.front();
    aligned.back() = channels.back();
    return flatten(BroadcastOp::create(
        builder, withoutLayout(parameter).clone(channels),
        builder.replaceAxes(parameter, 0, 1, aligned), ValueRange()));
  };
  weights = flatten(weights);
  Value bias = repeat(op.getBias());
  Value scale = repeat(op.getWeightsScale());
  auto convolution =
      ConvolutionOp::create(builder, op.getType().getElementType(), source,
                            weights, windows, op.getGroups());
  assignIfPresent(convolution.getBiasMutable(), bias);
  assignIfPresent(convolution.getSourceScaleMutable(), op.getSourceScale());
  assignIfPresent(convolution.getSourceZeroPointMutable(),
                  op.getSourceZeroPoint());
  assignIfPresent(convolution.getWeightsScaleMutable(), scale);

  SmallVector<int64_t> order = {0};
  for (int64_t axis = 0; axis < spatial; ++axis)
    order.append({3 + spatial + axis, 2 + axis});
  order.append({1, 2 + spatial});
  return builder.transpose(builder.replaceAxes(convolution, 1, 1, channels),
                           order);
}

/// The same for all phases of the axes after those that have a run `chosen`.
static Value joinPhases(SpatialBuilder &builder, ConvolutionOp op, Value source,
                        Value weights, ArrayRef<PhaseRun> chosen) {
  WindowAxes windows = op.getWindows();
  if (chosen.size() == windows.size())
    return convolvePhases(builder, op, source, weights, chosen);
  const WindowAxis &window = windows[chosen.size()];
  // Integers are finite, so one convolution can take all their phases.
  SmallVector<PhaseRun> runs = {
      PhaseRun{.phases = window.stride, .taps = Phases(window).taps}};
  if (isFloat(elementTypeOf(source)))
    runs = findPhaseRuns(window);
  SmallVector<Value> parts;
  for (const PhaseRun &run : runs) {
    SmallVector<PhaseRun> more(chosen);
    more.push_back(run);
    parts.push_back(joinPhases(builder, op, source, weights, more));
  }
  if (parts.size() == 1)
    return parts.front();
  return ConcatOp::create(builder, parts, 2 + 2 * std::ssize(chosen));
}

/// convolution transposed(x, w) -> interleave(convolution(x, phases of w), ...)
///
/// No product is spent on the zeros that a stride would put between the
/// elements of the source.
static LogicalResult splitTransposed(ConvolutionOp op,
                                     PatternRewriter &rewriter) {
  if (!op.getTransposed())
    return failure();
  remarkMade(op, "decompose-window",
             "a transposed convolution becomes plain ones, with output "
             "channels for each position within a stride");
  SpatialBuilder builder(op, rewriter);
  WindowAxes windows = op.getWindows();
  int64_t spatial = std::ssize(windows);

  Value weights = centreWeights(builder, op);
  SmallVector<int64_t> order = {0, 2, 1};
  WindowAxes padding, cropsOfResult;
  for (int64_t axis = 0; axis < spatial; ++axis) {
    weights = splitPhases(builder, weights, 3 + 2 * axis, windows[axis]);
    order.insert(order.begin() + 1 + axis, 4 + 2 * axis);
    order.push_back(3 + 2 * axis);
    Phases phases(windows[axis]);
    auto [low, high] = std::pair(phases.source.low, phases.source.high);
    padding.push_back(
        {.low = std::max<int64_t>(low, 0), .high = std::max<int64_t>(high, 0)});
    // Cropping the result keeps a short source from being cropped to nothing.
    cropsOfResult.push_back(
        {.low = std::min<int64_t>(low, 0) * windows[axis].stride,
         .high = std::min<int64_t>(high, 0) * windows[axis].stride +
                 phases.result.high});
  }
  Value source =
      builder.padSource(op.getSource(), op.getSourceZeroPoint(), padding);
  Value result =
      joinPhases(builder, op, source, builder.transpose(weights, order), {});

  // Each spatial axis is merged with its phases, and the outputs with groups.
  SpatialBuilder::Extents split = builder.shapeOf(result);
  SpatialBuilder::Extents shape = {split.front()};
  for (int64_t axis = 0; axis < spatial; ++axis)
    shape.push_back(
        builder.multiply(split[1 + 2 * axis], windows[axis].stride));
  shape.push_back(builder.multiply(split.back(), op.getGroups()));
  result = builder.moveAxis(builder.reshape(result, shape), 1 + spatial, 1);
  return replaceResult(rewriter, op, builder.resize(result, {}, cropsOfResult));
}

void populateConvolutionRewrites(RewritePatternSet &patterns) {
  addPattern(patterns, "fold-into-convolution", absorbDequantizations);
  addPattern(patterns, "widen-window", widenWindow);
  addPattern(patterns, "decompose-window", splitTransposed);
}

} // namespace postfuse
