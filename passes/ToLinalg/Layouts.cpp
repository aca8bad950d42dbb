#include "ToLinalg/Layouts.h"

#include "Core/Scalar/ScalarOps.h"
#include "Graph/Tensors.h"
#include "ToLinalg/Types.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace postfuse::structured {

bool hidesExtent(const Layout &layout, unsigned axis) {
  return !layout.strides.empty() || layout.blockExtent(axis) > 1;
}

unsigned physicalAxis(const Layout &layout, unsigned axis) {
  return llvm::find(layout.order, axis) - layout.order.begin();
}

RankedTensorType physicalType(RankedTensorType type) {
  Layout layout = graph::layoutOf(type);
  SmallVector<int64_t> shape;
  for (unsigned axis : layout.order)
    shape.push_back(
        type.isDynamicDim(axis)
            ? ShapedType::kDynamic
            : ceilDiv(type.getDimSize(axis), layout.blockExtent(axis)));
  for (Layout::Block block : layout.blocks)
    shape.push_back(block.extent);
  if (!layout.strides.empty())
    shape.push_back(type.hasStaticShape()
                        ? layout
                              .footprint(Shape(type.getShape().begin(),
                                               type.getShape().end()))
                              .constant()
                        : ShapedType::kDynamic);
  return RankedTensorType::get(shape, toPlain(type.getElementType()));
}

/// One more than the offset of the last element, or 0 if there is none.
static OpFoldResult createFootprint(Builder &builder, ArrayRef<Size> strides,
                                    ArrayRef<OpFoldResult> shape) {
  if (isEmpty(shape))
    return builder.getIndexAttr(0);
  OpFoldResult footprint = builder.getIndexAttr(1);
  for (auto [extent, stride] : llvm::zip_equal(shape, strides)) {
    OpFoldResult last = add(builder, extent, builder.getIndexAttr(-1));
    footprint =
        add(builder, footprint,
            multiply(builder, {last, builder.getIndexAttr(stride.constant())}));
  }
  for (OpFoldResult extent : shape)
    if (auto dynamic = dyn_cast<Value>(extent)) {
      Value one = arith::ConstantIndexOp::create(builder, 1);
      Value isFilled = arith::MinUIOp::create(builder, dynamic, one);
      footprint = multiply(builder, {footprint, isFilled});
    }
  return footprint;
}

Extents physicalShape(Builder &builder, const Layout &layout,
                      ArrayRef<OpFoldResult> shape) {
  if (layout.isRowMajor())
    return Extents(shape);
  if (!layout.strides.empty())
    return {createFootprint(builder, layout.strides, shape)};
  Extents physical;
  for (unsigned axis : layout.order)
    physical.push_back(
        divideUp(builder, shape[axis], layout.blockExtent(axis)));
  for (Layout::Block block : layout.blocks)
    physical.push_back(builder.getIndexAttr(block.extent));
  return physical;
}

Position toPhysical(Loops &loops, const Layout &layout,
                    const Position &logical) {
  if (layout.isRowMajor())
    return logical;
  SmallVector<Scalar> outer = logical.coordinates;
  if (!layout.strides.empty()) {
    Scalar offset = loops.number(0);
    for (auto [coordinate, stride] : llvm::zip_equal(outer, layout.strides))
      offset = loops.scale(coordinate, loops.number(stride.constant()), offset);
    return {{offset}, logical.inside, /*isPartial=*/true};
  }
  SmallVector<Scalar> physical(outer.size() + layout.blocks.size());
  size_t next = physical.size();
  for (Layout::Block block : llvm::reverse(layout.blocks))
    std::tie(outer[block.axis], physical[--next]) =
        loops.divide(outer[block.axis], loops.number(block.extent));
  for (unsigned axis : llvm::reverse(layout.order))
    physical[--next] = outer[axis];
  return logical.at(physical);
}

/// The axes of a result nest, so each takes what those outside it have left.
static Position fromOffset(Loops &loops, ArrayRef<Size> strides,
                           ArrayRef<OpFoldResult> shape, Position position) {
  SmallVector<unsigned> axes;
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    if (strides[axis] != 0 && !isOneInteger(shape[axis]))
      axes.push_back(axis);
  llvm::stable_sort(axes, [&](unsigned left, unsigned right) {
    return strides[left].constant() > strides[right].constant();
  });

  Scalar rest = position.coordinates.front();
  position.coordinates.assign(shape.size(), loops.number(0));
  for (unsigned axis : axes) {
    Scalar &coordinate = position.coordinates[axis];
    Scalar stride = loops.number(strides[axis].constant());
    Scalar extent = loops.extent(shape[axis]);
    if (isa<Attribute>(shape[axis])) {
      std::tie(coordinate, rest) = loops.divide(rest, stride);
      position.inside = position.inside & (coordinate < extent);
      continue;
    }
    // An extent that turns out to be 1 may have any stride, and takes nothing.
    coordinate = minimum(loops.divide(rest, stride).first, extent - 1);
    rest = rest - coordinate * stride;
  }
  return position.where(equal(rest, 0));
}

Position toLogical(Loops &loops, const Layout &layout,
                   ArrayRef<OpFoldResult> shape, const Position &physical) {
  if (layout.isRowMajor())
    return physical;
  if (!layout.strides.empty())
    return fromOffset(loops, layout.strides, shape, physical);

  Position logical = physical.at(SmallVector<Scalar>(shape.size()));
  const Scalar *next = physical.coordinates.begin();
  for (unsigned axis : layout.order)
    logical.coordinates[axis] = *next++;
  for (Layout::Block block : layout.blocks) {
    Scalar &coordinate = logical.coordinates[block.axis];
    coordinate = loops.scale(coordinate, loops.number(block.extent), *next++);
  }
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    // An unknown extent counts as 1, which only blocks of 1 divide.
    if (getConstantIntValue(extent).value_or(1) % layout.blockExtent(axis) != 0)
      logical = logical.where(logical.coordinates[axis] < loops.extent(extent));
  }
  return logical;
}

} // namespace postfuse::structured
