// A widely dilated window, or any window on a tiny image, lies mostly in the
// padding. Such a convolution becomes a sum of one for each tap, over only the
// results for which that tap is inside the source.

#include "Decompose/Spatial.h"
#include "Graph/Tensors.h"
#include "Rewrite/Pattern.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

namespace {

/// The windows in which one tap is inside an axis.
struct LiveWindows {
  LiveWindows(const WindowAxis &window, int64_t extent, int64_t tap) {
    const int64_t origin = tap * window.dilation - window.low;
    const int64_t all = window.countIn(extent);
    const auto firstAt = [&](int64_t position) {
      return std::clamp<int64_t>(
          llvm::divideCeilSigned(position - origin, window.stride), 0, all);
    };
    const int64_t begin = firstAt(0), end = firstAt(extent);
    count = end - begin;
    crop = {.low = -(origin + begin * window.stride),
            .high = origin + (end - 1) * window.stride + 1 - extent};
    padding = {.low = begin, .high = all - end};
  }

  int64_t count;
  /// What leaves the source of those windows, and what restores all results.
  WindowAxis crop, padding;
};

} // namespace

/// Whether a quarter or more of the taps of a narrow `window` are padding, but
/// not all.
static bool isWorthSplitting(const WindowAxis &window, int64_t extent) {
  // Each tap is a kernel, and the axes multiply them.
  constexpr int64_t mostTaps = 3;
  if (ShapedType::isDynamic(extent) || window.size == 1 ||
      window.size > mostTaps)
    return false;
  int64_t live = 0;
  for (int64_t tap : llvm::seq(window.size))
    live += LiveWindows(window, extent, tap).count;
  return live > 0 && 4 * live <= 3 * window.size * window.countIn(extent);
}

/// What `weights` make of a window of zeros, as `[O, 1, ...]`. That is a NaN
/// where one of them is not finite.
static Value convolveZeros(SpatialBuilder &builder, Value weights) {
  RankedTensorType type = tensorTypeOf(weights);
  Value products = BinaryOp::create(builder, BinaryKind::Mul, weights,
                                    builder.number(type.getElementType(), 0));
  return builder.replaceAxes(
      builder.reduceAxes(ReduceKind::Sum, products, 1, type.getRank() - 1), 1,
      0, SmallVector<int64_t>(type.getRank() - 2, 1));
}

/// What one tap of each `split` axis adds to the result of `op`. `source` is
/// padded on the other axes.
static Value convolveTap(SpatialBuilder &builder, ConvolutionOp op,
                         Value source, ArrayRef<bool> split,
                         ArrayRef<int64_t> taps) {
  ArrayRef<int64_t> extents = tensorTypeOf(source).getShape().drop_front(2);
  WindowAxes windows = op.getWindows();
  WindowAxes picks(windows.size()), crops = picks, padding = picks;
  SmallVector<int64_t> counts(windows.size(), 1);
  for (auto [axis, window] : llvm::enumerate(windows)) {
    if (split[axis]) {
      const LiveWindows live(window, extents[axis], taps[axis]);
      picks[axis] = {.low = -taps[axis], .high = taps[axis] + 1 - window.size};
      crops[axis] = live.crop;
      padding[axis] = live.padding;
      counts[axis] = live.count;
      window.size = 1;
    }
    window.low = window.high = 0;
  }
  Value weights = builder.resize(op.getWeights(), {}, picks);
  if (llvm::is_contained(counts, 0))
    return convolveZeros(builder, weights);

  Type f32 = builder.getF32Type(), i1 = builder.getI1Type();
  Value sums =
      ConvolutionOp::create(builder, f32, builder.resize(source, {}, crops),
                            weights, windows, op.getGroups());
  Value padded = builder.resize(sums, builder.number(f32, 0), padding);
  if (padded == sums)
    return sums;
  Value ones = arith::ConstantOp::create(
      builder, DenseElementsAttr::get(RankedTensorType::get(counts, i1), true));
  return SelectOp::create(builder,
                          builder.resize(ones, builder.number(i1, 0), padding),
                          padded, convolveZeros(builder, weights));
}

/// convolution(x, w) -> pad(convolution(slice x, tap of w)) + ...
static LogicalResult splitTaps(ConvolutionOp op, PatternRewriter &rewriter) {
  const int64_t row = op.getType().getShape().back();
  // With fewer, storing and adding the sums of a tap costs what it saves. Rows
  // of a few results are slow to pad.
  const int64_t leastInputs = row > 1 && row < 8 ? 256 : 64;
  const auto isF32 = [](Value tensor) {
    return elementTypeOf(tensor) == ElementType::F32;
  };
  RankedTensorType type = op.getWeights().getType();
  if (op.getTransposed() || op->getNumOperands() > (op.getBias() ? 3 : 2) ||
      !isF32(op) || !llvm::all_of(op->getOperands(), isF32) ||
      !type.hasStaticShape() || type.getDimSize(1) < leastInputs)
    return failure();
  WindowAxes padding = op.getWindows();
  SmallVector<bool> split;
  SmallVector<int64_t> taps;
  for (auto [window, extent] :
       llvm::zip(padding, op.getSource().getType().getShape().drop_front(2))) {
    split.push_back(isWorthSplitting(window, extent));
    taps.push_back(split.back() ? window.size : 1);
    if (split.back())
      window = {};
  }
  if (!llvm::is_contained(split, true))
    return failure();

  remarkMade(op, "split-taps",
             "a convolution becomes a sum of its taps, since much of its "
             "window is padding");
  SpatialBuilder builder(op, rewriter);
  Value source = builder.padSource(op.getSource(), {}, padding);
  Value sum = builder.number(builder.getF32Type(), 0);
  const auto add = [&](Value term) {
    sum = BinaryOp::create(builder, BinaryKind::Add, sum, term);
  };
  for (int64_t number : llvm::seq(computeProduct(taps)))
    add(convolveTap(builder, op, source, split,
                    delinearize(number, computeStrides(taps))));
  if (Value bias = op.getBias()) {
    SmallVector<int64_t> shape(1 + taps.size(), 1);
    shape.front() = tensorTypeOf(bias).getNumElements();
    add(builder.replaceAxes(bias, 0, tensorTypeOf(bias).getRank(), shape));
  }
  return replaceResult(rewriter, op, sum);
}

void populateTapSplitting(RewritePatternSet &patterns) {
  addPattern(patterns, "split-taps", splitTaps);
}

} // namespace postfuse
