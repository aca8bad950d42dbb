#include "Decompose/Spatial.h"

#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// An `Op` on `input` whose result has `shape`.
template <typename Op, typename... Arguments>
static Value createResized(SpatialBuilder &builder,
                           ArrayRef<OpFoldResult> shape, Value input,
                           const Arguments &...arguments) {
  auto [numbers, extents] = decomposeMixedValues(shape);
  return Op::create(builder, withoutLayout(input).clone(numbers), input,
                    arguments..., extents);
}

SpatialBuilder::Extents SpatialBuilder::shapeOf(Value tensor) {
  Extents shape;
  for (auto [axis, extent] : llvm::enumerate(tensorTypeOf(tensor).getShape()))
    if (ShapedType::isStatic(extent))
      shape.push_back(getIndexAttr(extent));
    else
      shape.push_back(tensor::DimOp::create(*this, tensor, axis).getResult());
  return shape;
}

OpFoldResult SpatialBuilder::multiply(OpFoldResult extent, int64_t factor) {
  if (std::optional<int64_t> known = getConstantIntValue(extent))
    return getIndexAttr(*known * factor);
  return arith::MulIOp::create(*this, llvm::cast<Value>(extent),
                               arith::ConstantIndexOp::create(*this, factor))
      .getResult();
}

Value SpatialBuilder::number(Type element, int value) {
  return createScalar(*this, getLoc(),
                      isa<FloatType>(element)
                          ? TypedAttr(getFloatAttr(element, value))
                          : TypedAttr(getIntegerAttr(element, value)));
}

Value SpatialBuilder::cast(Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  return CastOp::create(*this, withElementType(tensor, element), tensor);
}

Value SpatialBuilder::reshape(Value tensor, const Extents &shape) {
  return createResized<ReshapeOp>(*this, shape, tensor);
}

Value SpatialBuilder::replaceAxes(Value tensor, size_t axis, size_t count,
                                  ArrayRef<int64_t> extents) {
  if (tensorTypeOf(tensor).getShape().slice(axis, count) == extents)
    return tensor;
  Extents shape = shapeOf(tensor);
  Extents replacement = getAsIndexOpFoldResult(getContext(), extents);
  shape.erase(shape.begin() + axis, shape.begin() + axis + count);
  shape.insert(shape.begin() + axis, replacement.begin(), replacement.end());
  return reshape(tensor, shape);
}

Value SpatialBuilder::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (llvm::is_sorted(permutation))
    return tensor;
  return TransposeOp::create(*this, tensor, permutation);
}

Value SpatialBuilder::moveAxis(Value tensor, int64_t from, int64_t to) {
  auto axes = llvm::to_vector(llvm::seq(tensorTypeOf(tensor).getRank()));
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, from);
  return transpose(tensor, axes);
}

Value SpatialBuilder::reduceAxes(ReduceKind kind, Value terms, int64_t axis,
                                 int64_t count) {
  SmallVector<int64_t> shape(tensorTypeOf(terms).getShape());
  std::fill_n(shape.begin() + axis, count, 1);
  Value reduced =
      ReduceOp::create(*this, withoutLayout(terms).clone(shape), kind, terms,
                       llvm::to_vector(llvm::seq(axis, axis + count)));
  return replaceAxes(reduced, axis, count, {});
}

Value SpatialBuilder::resize(Value tensor, Value fill,
                             ArrayRef<WindowAxis> windows) {
  for (int64_t sign : {1, -1}) {
    auto amount = [&](int64_t number) {
      return std::max<int64_t>(sign * number, 0);
    };
    if (llvm::none_of(windows, [&](const WindowAxis &window) {
          return amount(window.low) + amount(window.high) > 0;
        }))
      continue;
    Extents shape = shapeOf(tensor);
    SmallVector<int64_t> low(shape.size() - windows.size());
    for (const WindowAxis &window : windows) {
      OpFoldResult &extent = shape[low.size()];
      low.push_back(amount(window.low));
      int64_t change = sign * (amount(window.low) + amount(window.high));
      if (std::optional<int64_t> known = getConstantIntValue(extent))
        extent = getIndexAttr(*known + change);
      else if (change != 0)
        extent =
            arith::AddIOp::create(*this, llvm::cast<Value>(extent),
                                  arith::ConstantIndexOp::create(*this, change))
                .getResult();
    }
    tensor = sign > 0
                 ? createResized<PadOp>(*this, shape, tensor, fill, low)
                 : createResized<SliceOp>(*this, shape, tensor, low,
                                          SmallVector<int64_t>(low.size(), 1));
  }
  return tensor;
}

Value SpatialBuilder::padSource(Value tensor, Value fill,
                                ArrayRef<WindowAxis> windows) {
  Value padded = resize(
      tensor, fill ? fill : number(getElementTypeOrSelf(tensor), 0), windows);
  if (padded != tensor)
    padded.setType(withChannelsLast(tensorTypeOf(padded), 1));
  return padded;
}

Value SpatialBuilder::slide(Value tensor, Value fill, WindowAxes windows,
                            bool staysPlanar) {
  RankedTensorType type = tensorTypeOf(tensor);
  // Padding that no window reaches is left out.
  for (auto [window, extent] :
       llvm::zip(windows, type.getShape().drop_front(2)))
    if (ShapedType::isStatic(extent))
      window.high -= std::min(window.high,
                              (extent - window.leastExtent()) % window.stride);
  Value padded = padSource(tensor, fill, windows);
  // No layout was chosen for an argument. Windows read it in short pieces, and
  // so are better off with a copy that has its channels last.
  const RankedTensorType better = withChannelsLast(type, 1);
  if (isa<BlockArgument>(tensor) && type != better) {
    const auto isWide = [](WindowAxis window) { return window.size > 1; };
    if (padded != tensor && staysPlanar)
      padded.setType(withoutLayout(padded));
    else if (padded == tensor && !staysPlanar && llvm::any_of(windows, isWide))
      padded = ReorderOp::create(*this, better, padded);
  }
  for (WindowAxis &window : windows)
    window.low = window.high = 0;
  return WindowOp::create(*this, moveAxis(padded, 1, type.getRank() - 1), 1,
                          windows);
}

} // namespace postfuse
