// Builders, verifiers and interface methods of the ops in WindowOps.td.

#include "Graph/Constraints.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse::graph {
namespace {

/// Up to here, arithmetic on the numbers of a window cannot overflow.
constexpr int64_t maxWindowNumber = int64_t{1} << 28;
constexpr unsigned firstSpatialAxis = 2;

/// An attribute that gives one member of each WindowAxis.
struct WindowList {
  StringLiteral name;
  int64_t WindowAxis::*member;
};

constexpr WindowList windowLists[] = {{"sizes", &WindowAxis::size},
                                      {"strides", &WindowAxis::stride},
                                      {"dilations", &WindowAxis::dilation},
                                      {"low", &WindowAxis::low},
                                      {"high", &WindowAxis::high}};

/// Windows on the axes of `input` from `first` on.
struct Sliding {
  Value input;
  unsigned first;
  WindowAxes windows;
  /// Whether it is the result that has a window for each element of the input.
  bool isTransposed = false;

  int64_t leastExtent(const WindowAxis &window) const {
    if (!isTransposed)
      return window.leastExtent();
    return 1 + std::max<int64_t>(llvm::divideCeilSigned(
                                     1 - window.leastExtent(), window.stride),
                                 0);
  }

  AffineExpr resultExtent(const WindowAxis &window, AffineExpr extent) const {
    if (isTransposed)
      return (extent - 1) * window.stride + window.leastExtent();
    return (extent - window.leastExtent()).floorDiv(window.stride) + 1;
  }

  /// The shape of the input, with the result's extent where a window slides.
  SmallVector<int64_t> shape() const {
    SmallVector<int64_t> shape(tensorTypeOf(input).getShape());
    for (auto [extent, window] :
         llvm::zip(llvm::drop_begin(shape, first), windows))
      if (ShapedType::isStatic(extent))
        extent = isTransposed
                     ? std::min<uint64_t>(llvm::SaturatingMultiply<uint64_t>(
                                              extent, window.stride),
                                          2 * maxTensorElements) -
                           window.stride + window.leastExtent()
                     : window.countIn(extent);
    return shape;
  }

  std::optional<ExtentFormula> findFormula(unsigned axis) const {
    if (axis < first || axis >= first + windows.size())
      return std::nullopt;
    AffineExpr extent = getAffineSymbolExpr(0, input.getContext());
    return ExtentFormula{{{input, axis}},
                         {resultExtent(windows[axis - first], extent)},
                         "its result to have the extent that its windows give"};
  }

  SmallVector<LeastExtent> leastExtents() const {
    SmallVector<LeastExtent> least;
    for (unsigned axis = first; const WindowAxis &window : windows) {
      least.push_back({{input, axis},
                       leastExtent(window),
                       "room for a window on axis " + std::to_string(axis)});
      ++axis;
    }
    return least;
  }
};

} // namespace

/// The windows of `sizes` that the attributes of `op` describe.
static WindowAxes readWindows(Operation *op, ArrayRef<int64_t> sizes) {
  WindowAxes windows;
  for (int64_t size : sizes)
    windows.push_back({size});
  for (auto [name, member] : windowLists)
    if (auto list = op->getAttrOfType<DenseI64ArrayAttr>(name))
      for (auto [window, number] : llvm::zip(windows, list.asArrayRef()))
        window.*member = number;
  return windows;
}

/// The list of one `member` of `windows`; null if each has the default.
static DenseI64ArrayAttr listOf(Builder &builder, ArrayRef<WindowAxis> windows,
                                int64_t WindowAxis::*member) {
  auto numbers = llvm::map_to_vector(windows, std::mem_fn(member));
  bool isDefault =
      llvm::count(numbers, WindowAxis().*member) == std::ssize(numbers);
  return isDefault && member != &WindowAxis::size
             ? DenseI64ArrayAttr()
             : builder.getDenseI64ArrayAttr(numbers);
}

/// The numbers of `sliding` are in range, and its input holds a window.
static LogicalResult verifySliding(Operation *op, const Sliding &sliding) {
  for (auto [name, member] : windowLists) {
    auto list = op->getAttrOfType<DenseI64ArrayAttr>(name);
    if (list && list.size() != std::ssize(sliding.windows))
      return op->emitOpError()
             << "expected " << name << " for each of " << sliding.windows.size()
             << " axes, got [" << list.asArrayRef() << "]";
    int64_t least = WindowAxis().*member;
    if (least == 0 && sliding.isTransposed)
      least = -maxWindowNumber;
    for (const WindowAxis &window : sliding.windows)
      if (window.*member < least || window.*member > maxWindowNumber)
        return op->emitOpError()
               << "expected " << name << " from " << least << " to "
               << maxWindowNumber << ", got " << window.*member;
  }
  for (auto [least, window] :
       llvm::zip(sliding.leastExtents(), sliding.windows))
    if (int64_t extent = least.axis.staticExtent();
        ShapedType::isStatic(extent) && extent < least.extent)
      return op->emitOpError()
             << "expected an extent of at least " << least.extent << " on axis "
             << least.axis.index << ", for a window that spans "
             << window.span() << " with the padding " << window.low << " and "
             << window.high << ", got " << extent;
  return success();
}

static LogicalResult verifySpatialRank(Operation *op) {
  int64_t rank = tensorTypeOf(op->getOperand(0)).getRank();
  if (rank > firstSpatialAxis && rank <= firstSpatialAxis + 3)
    return success();
  return op->emitOpError()
         << "expected a batch, channels and 1 to 3 spatial axes, got rank "
         << rank;
}

//===----------------------------------------------------------------------===//
// window
//===----------------------------------------------------------------------===//

static Sliding slidingOf(WindowOp op) {
  return {op.getInput(), static_cast<unsigned>(op.getAxis()), op.getWindows()};
}

static SmallVector<int64_t> shapeOfWindows(const Sliding &sliding) {
  SmallVector<int64_t> shape = sliding.shape();
  for (auto [index, window] : llvm::enumerate(sliding.windows))
    shape.insert(shape.begin() + sliding.first + sliding.windows.size() + index,
                 window.size);
  return shape;
}

void WindowOp::build(OpBuilder &builder, OperationState &state, Value input,
                     int64_t axis, ArrayRef<WindowAxis> windows) {
  Sliding sliding{input, static_cast<unsigned>(axis), WindowAxes(windows)};
  build(builder, state, withoutLayout(input).clone(shapeOfWindows(sliding)),
        input, builder.getI64IntegerAttr(axis),
        listOf(builder, windows, &WindowAxis::size),
        listOf(builder, windows, &WindowAxis::stride),
        listOf(builder, windows, &WindowAxis::dilation));
}

WindowAxes WindowOp::getWindows() { return readWindows(*this, getSizes()); }

LogicalResult WindowOp::verify() {
  uint64_t rank = getInput().getType().getRank();
  if (getAxis() > rank || getAxis() + getSizes().size() > rank)
    return emitOpError() << "expected axes below the rank (" << rank
                         << "), got " << getSizes().size() << " from axis "
                         << getAxisAttr().getInt() << " on";
  if ((*this)->hasAttr("low") || (*this)->hasAttr("high"))
    return emitOpError() << "expected padding to be a postfuse.pad, got an "
                            "attribute";
  return failure(failed(verifySliding(*this, slidingOf(*this))) ||
                 failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(),
                                    shapeOfWindows(slidingOf(*this)))));
}

OperandMap WindowOp::getOperandMap(OpOperand &) {
  WindowAxes windows = getWindows();
  OperandMap map = OperandMap::identity(getInput(), getResult());
  for (unsigned index = 0; index < getAxis(); ++index)
    map.axes[index].source = index;
  for (unsigned index = getAxis(); const WindowAxis &window : windows) {
    AxisMap &axis = map.axes[index];
    if (window.size > 1)
      axis.tap = axis.source;
    axis.kind = AxisMap::Strided;
    axis.source = index++;
    axis.step = window.stride;
    axis.dilation = window.dilation;
  }
  return map;
}

std::optional<ExtentFormula> WindowOp::getExtentFormula(Axis axis) {
  size_t tap = axis.index - getAxis() - getSizes().size();
  if (tap >= getSizes().size())
    return slidingOf(*this).findFormula(axis.index);
  return ExtentFormula{
      .terms = {getAffineConstantExpr(getSizes()[tap], getContext())}};
}

SmallVector<LeastExtent> WindowOp::getLeastExtents() {
  return slidingOf(*this).leastExtents();
}

//===----------------------------------------------------------------------===//
// convolution
//===----------------------------------------------------------------------===//

static Sliding slidingOf(ConvolutionOp op) {
  return {op.getSource(), firstSpatialAxis, op.getWindows(),
          op.getTransposed()};
}

static SmallVector<int64_t> shapeOfConvolution(const Sliding &sliding,
                                               Value weights, int64_t groups) {
  SmallVector<int64_t> shape = sliding.shape();
  shape[1] =
      sliding.isTransposed
          ? std::min<uint64_t>(llvm::SaturatingMultiply<uint64_t>(
                                   tensorTypeOf(weights).getDimSize(1), groups),
                               2 * maxTensorElements)
          : tensorTypeOf(weights).getDimSize(0);
  return shape;
}

void ConvolutionOp::build(OpBuilder &builder, OperationState &state,
                          Type element, Value source, Value weights,
                          ArrayRef<WindowAxis> windows, int64_t groups,
                          bool transposed) {
  Sliding sliding{source, firstSpatialAxis, WindowAxes(windows), transposed};
  Value absent;
  build(builder, state,
        RankedTensorType::get(shapeOfConvolution(sliding, weights, groups),
                              element),
        source, weights, absent, absent, absent, absent, absent,
        listOf(builder, windows, &WindowAxis::stride),
        listOf(builder, windows, &WindowAxis::dilation),
        listOf(builder, windows, &WindowAxis::low),
        listOf(builder, windows, &WindowAxis::high),
        static_cast<uint64_t>(groups), transposed);
}

WindowAxes ConvolutionOp::getWindows() {
  return readWindows(
      *this, getWeights().getType().getShape().drop_front(firstSpatialAxis));
}

static LogicalResult verifyChannels(ConvolutionOp op) {
  ArrayRef<int64_t> weights = op.getWeights().getType().getShape();
  int64_t channels = op.getSource().getType().getDimSize(1);
  auto groups = static_cast<int64_t>(op.getGroups());
  if (groups < 1)
    return op.emitOpError() << "expected at least 1 group, got " << groups;
  if (groups > 1 || op.getTransposed()) {
    if (ShapedType::isDynamic(channels) || ShapedType::isDynamicShape(weights))
      return op.emitOpError()
             << "expected static channels where there are groups or the "
                "convolution is transposed, got the shapes "
             << describeShape(op.getSource().getType().getShape()) << " and "
             << describeShape(weights);
    for (int64_t extent : {channels, weights[0]})
      if (extent % groups != 0)
        return op.emitOpError() << "expected groups to divide " << extent
                                << " channels, got " << groups;
  }
  size_t axis = op.getTransposed() ? 0 : 1;
  int64_t expected = op.getTransposed() ? channels : channels / groups;
  if (mayBeEqual(weights[axis], expected))
    return success();
  return op.emitOpError() << "expected the weights to have " << expected
                          << " input channels on axis " << axis
                          << ", got the shape " << describeShape(weights);
}

/// `tensor`, which may be null, has one element or one for each channel.
static LogicalResult verifyPerChannel(ConvolutionOp op, StringRef name,
                                      Value tensor, int64_t channels) {
  if (!tensor || tensorTypeOf(tensor).getRank() == 0 ||
      tensorTypeOf(tensor).getShape() == ArrayRef<int64_t>{1})
    return success();
  return verifyShape(op, name, tensor, channels);
}

LogicalResult ConvolutionOp::verify() {
  if (failed(verifySpatialRank(*this)))
    return failure();
  ArrayRef<int64_t> weights = getWeights().getType().getShape();
  if (std::ssize(weights) != getSource().getType().getRank() ||
      ShapedType::isDynamicShape(weights.drop_front(firstSpatialAxis)))
    return emitOpError() << "expected weights of the source's rank ("
                         << getSource().getType().getRank()
                         << ") with static spatial extents, got "
                         << describeShape(weights);
  if ((*this)->hasAttr("sizes"))
    return emitOpError()
           << "expected the weights to give the sizes, got an attribute";
  if (failed(verifyChannels(*this)) ||
      failed(verifySliding(*this, slidingOf(*this))))
    return failure();
  SmallVector<int64_t> shape =
      shapeOfConvolution(slidingOf(*this), getWeights(), getGroups());
  bool pads = getTransposed() ||
              llvm::any_of(getWindows(), [](const WindowAxis &window) {
                return window.low + window.high > 0;
              });
  Value sourceZero = getSourceZeroPoint();
  Value weightsZero = getWeightsZeroPoint();
  return failure(
      failed(verifyShape(*this, "the result", getResult(), shape)) ||
      failed(verifyPerChannel(*this, "the bias", getBias(), shape[1])) ||
      failed(verifyFloats(*this, "source_scale", getSourceScale())) ||
      failed(verifyShape(*this, "source_scale", getSourceScale(), {})) ||
      failed(verifyIntegers(*this, "source_zero_point", sourceZero)) ||
      failed(verifyShape(*this, "source_zero_point", sourceZero, {})) ||
      failed(verifyElement(*this, "source_zero_point",
                           pads ? sourceZero : Value(),
                           getElementTypeOrSelf(getSource()))) ||
      failed(verifyFloats(*this, "weights_scale", getWeightsScale())) ||
      failed(verifyPerChannel(*this, "weights_scale", getWeightsScale(),
                              shape[1])) ||
      failed(verifyIntegers(*this, "weights_zero_point", weightsZero)) ||
      failed(verifyPerChannel(*this, "weights_zero_point", weightsZero,
                              shape[1])));
}

SmallVector<Agreement> ConvolutionOp::getAgreements() {
  SmallVector<Agreement> agreements = {{{getSource(), 0}, {getResult(), 0}}};
  if (!getTransposed())
    agreements.push_back({{getWeights(), 0}, {getResult(), 1}});
  if (!getTransposed() && getGroups() == 1)
    agreements.push_back({{getWeights(), 1}, {getSource(), 1}});
  for (Value parameter : getOperands().drop_front(2))
    if (Axis axis{parameter, 0};
        tensorTypeOf(parameter).getRank() == 1 && axis.staticExtent() != 1)
      agreements.push_back({axis, {getResult(), 1}});
  return agreements;
}

std::optional<ExtentFormula> ConvolutionOp::getExtentFormula(Axis axis) {
  if (axis.index != 1 || !getTransposed())
    return slidingOf(*this).findFormula(axis.index);
  int64_t channels = getWeights().getType().getDimSize(1) * getGroups();
  return ExtentFormula{
      .terms = {getAffineConstantExpr(channels, getContext())}};
}

SmallVector<LeastExtent> ConvolutionOp::getLeastExtents() {
  return slidingOf(*this).leastExtents();
}

//===----------------------------------------------------------------------===//
// pool
//===----------------------------------------------------------------------===//

static Sliding slidingOf(PoolOp op) {
  return {op.getInput(), firstSpatialAxis, op.getWindows()};
}

void PoolOp::build(OpBuilder &builder, OperationState &state, PoolKind kind,
                   Value input, ArrayRef<WindowAxis> windows) {
  Sliding sliding{input, firstSpatialAxis, WindowAxes(windows)};
  build(builder, state, withoutLayout(input).clone(sliding.shape()),
        PoolKindAttr::get(builder.getContext(), kind), input,
        listOf(builder, windows, &WindowAxis::size),
        listOf(builder, windows, &WindowAxis::stride),
        listOf(builder, windows, &WindowAxis::dilation),
        listOf(builder, windows, &WindowAxis::low),
        listOf(builder, windows, &WindowAxis::high), UnitAttr());
}

WindowAxes PoolOp::getWindows() { return readWindows(*this, getSizes()); }

LogicalResult PoolOp::verify() {
  if (failed(verifySpatialRank(*this)))
    return failure();
  int64_t spatial = getInput().getType().getRank() - firstSpatialAxis;
  if (std::ssize(getSizes()) != spatial)
    return emitOpError() << "expected sizes for each of " << spatial
                         << " axes, got [" << getSizes() << "]";
  if (getCountPadding() && getKind() != PoolKind::Average)
    return emitOpError() << "expected count_padding only on an average, got "
                         << stringifyEnum(getKind());
  return failure(failed(verifySliding(*this, slidingOf(*this))) ||
                 failed(verifyKeepsElement(*this)) ||
                 failed(verifyShape(*this, "the result", getResult(),
                                    slidingOf(*this).shape())));
}

SmallVector<Agreement> PoolOp::getAgreements() {
  return {{{getInput(), 0}, {getResult(), 0}},
          {{getInput(), 1}, {getResult(), 1}}};
}

std::optional<ExtentFormula> PoolOp::getExtentFormula(Axis axis) {
  return slidingOf(*this).findFormula(axis.index);
}

SmallVector<LeastExtent> PoolOp::getLeastExtents() {
  return slidingOf(*this).leastExtents();
}

} // namespace postfuse::graph
