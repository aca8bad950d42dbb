// For six neighbouring elements `d` and three weights `g`, the four results of
// a convolution are `A * ((B * d) * (G * g))`, where the product in the middle
// is taken element by element (Lavin and Gray, 2016). The sums over the
// channels and over the window's other axes go into that product.
//
// Doing the same along a second axis would halve the products again, but also
// double the weights again and cost twice the transforms.

#include "Winograd/Passes.h"

#include "Decompose/Spatial.h"
#include "Graph/Tensors.h"
#include "Rewrite/Pattern.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_WINOGRADPASS
#include "Winograd/Passes.h.inc"

using namespace graph;

constexpr int64_t taps = 3, tileResults = 4, points = taps + tileResults - 1;

// The points are 0, 1, -1, 2, -2 and infinity.
// clang-format off
constexpr std::array<float, points * points> sourceTransform = {
    4,  0, -5,  0, 1, 0,
    0, -4, -4,  1, 1, 0,
    0,  4, -4, -1, 1, 0,
    0, -2, -1,  2, 1, 0,
    0,  2, -1, -2, 1, 0,
    0,  4,  0, -5, 0, 1};
constexpr std::array<float, points * taps> weightsTransform = {
     1 / 4.F,   0,         0,
    -1 / 6.F,  -1 / 6.F,  -1 / 6.F,
    -1 / 6.F,   1 / 6.F,  -1 / 6.F,
     1 / 24.F,  1 / 12.F,  1 / 6.F,
     1 / 24.F, -1 / 12.F,  1 / 6.F,
     0,         0,         1};
constexpr std::array<float, tileResults * points> sumsTransform = {
    1, 1,  1, 1,  1, 0,
    0, 1, -1, 2, -2, 0,
    0, 1,  1, 4,  4, 0,
    0, 1, -1, 8, -8, 1};
// clang-format on

/// Multiplies `axis` of `tensor` by `matrix`, which has a column for each
/// index.
static Value transform(SpatialBuilder &builder, Value tensor, int64_t axis,
                       ArrayRef<float> matrix) {
  const int64_t columns = tensorTypeOf(tensor).getDimSize(axis);
  SmallVector<int64_t> shape = {std::ssize(matrix) / columns, columns};
  shape.resize(tensorTypeOf(tensor).getRank() - axis + 1, 1);
  Value factors = arith::ConstantOp::create(
      builder, DenseElementsAttr::get(
                   RankedTensorType::get(shape, builder.getF32Type()), matrix));
  Value terms = BinaryOp::create(
      builder, BinaryKind::Mul,
      builder.replaceAxes(tensor, axis, 1, {1, columns}), factors);
  return builder.reduceAxes(ReduceKind::Sum, terms, axis + 1, 1);
}

static bool isCandidate(ConvolutionOp op) {
  const WindowAxis last = op.getWindows().back();
  const auto isF32 = [](Value tensor) {
    return elementTypeOf(tensor) == ElementType::F32;
  };
  return !op.getTransposed() && op.getGroups() == 1 && last.size == taps &&
         last.stride == 1 && last.dilation == 1 && isF32(op.getResult()) &&
         op->getNumOperands() == (op.getBias() ? 3 : 2) &&
         llvm::all_of(op->getOperands(), isF32) &&
         op.getWeights().getType().hasStaticShape();
}

static std::optional<StringRef> whyNotWorthIt(ConvolutionOp op) {
  // The transforms cost as much as about ten channels more.
  constexpr int64_t leastChannels = 32;
  // With fewer rows, a product waits for its weights.
  constexpr int64_t leastTiles = 48;
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (ShapedType::isDynamic(shape.back()) ||
      ShapedType::isDynamic(op.getSource().getType().getShape().back()))
    return "the extent of its last axis is dynamic";
  if (llvm::min_element(op.getWeights().getType().getShape().take_front(2))[0] <
      leastChannels)
    return "it has too few channels to pay for the transforms";
  double tiles = llvm::divideCeilSigned(shape.back(), tileResults);
  if (3 * tiles * tileResults > 4.0 * shape.back())
    return "too much of its last tile would be padding";
  for (auto [axis, extent] : llvm::enumerate(shape.drop_back()))
    if (axis != 1 && ShapedType::isStatic(extent))
      tiles *= extent;
  if (tiles < leastTiles)
    return "it has too few tiles to pay for reading twice the weights";
  return std::nullopt;
}

/// `[N, windows..., taps..., tiles, points, C]`, where the windows and the taps
/// are those of all spatial axes but the last.
static Value transformSource(SpatialBuilder &builder, ConvolutionOp op) {
  WindowAxes windows = op.getWindows();
  const int64_t spatial = std::ssize(windows);
  windows.back().high += -op.getType().getShape().back() & (tileResults - 1);
  Value source = builder.moveAxis(
      builder.padSource(op.getSource(), {}, windows), 1, spatial + 1);
  source = WindowOp::create(builder, source, spatial,
                            WindowAxis{.size = points, .stride = tileResults});
  source = transform(builder, source, spatial + 1, sourceTransform);
  windows.pop_back();
  for (WindowAxis &window : windows)
    window.low = window.high = 0;
  return windows.empty() ? source
                         : WindowOp::create(builder, source, 1, windows);
}

static LogicalResult applyWinograd(ConvolutionOp op,
                                   PatternRewriter &rewriter) {
  if (!isCandidate(op))
    return failure();
  if (std::optional<StringRef> reason = whyNotWorthIt(op))
    return rewriter.notifyMatchFailure(op, *reason);
  remarkMade(op, "winograd",
             "four results along the last axis share six products");
  SpatialBuilder builder(op, rewriter);
  const int64_t spatial = op.getType().getRank() - 2;
  Value source = transformSource(builder, op);
  Value weights =
      transform(builder, op.getWeights(), spatial + 1, weightsTransform);

  const std::string rows = "n" + StringRef("dh").take_back(spatial - 1).str();
  const std::string others = StringRef("tu").take_back(spatial - 1).str();
  SmallVector<int64_t> shape(
      tensorTypeOf(source).getShape().take_front(spatial));
  const int64_t tiles = tensorTypeOf(source).getShape().drop_back(2).back();
  shape.append({tiles, points, tensorTypeOf(weights).getDimSize(0)});
  Value sums = InnerProductOp::create(
      builder, withoutLayout(op).clone(shape), source, weights,
      ProductAxes{rows + others + "wpc", "oc" + others + "p", rows + "wpo"});

  Value result =
      builder.replaceAxes(transform(builder, sums, spatial + 1, sumsTransform),
                          spatial, 2, tiles * tileResults);
  if (Value bias = op.getBias())
    result = BinaryOp::create(builder, BinaryKind::Add, result, bias);
  const WindowAxis crop{.high = op.getType().getShape().back() -
                                tiles * tileResults};
  return replaceResult(
      rewriter, op,
      builder.resize(builder.moveAxis(result, spatial + 1, 1), {}, crop));
}

namespace {

struct WinogradPass : impl::WinogradPassBase<WinogradPass> {
  void runOnOperation() override {
    if (failed(applyPatterns(getOperation(),
                             [](RewritePatternSet &patterns, auto &) {
                               addPattern(patterns, "winograd", applyWinograd);
                             })))
      signalPassFailure();
  }
};

} // namespace
} // namespace postfuse
