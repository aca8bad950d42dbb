#include "Import/Indexing.h"
#include "Import/TosaOps.h"

using namespace mlir;

namespace postfuse::importer::tosa_ops {

using enum BinaryKind;

Value matMul(GraphBuilder &builder, const Product &op) {
  ArrayRef<int64_t> left = tensorTypeOf(op.source).getShape();
  ArrayRef<int64_t> right = tensorTypeOf(op.weights).getShape();
  int64_t batch =
      ShapedType::isDynamic(left[0]) && right[0] != 1 ? right[0] : left[0];
  bool wraps =
      op.element.isInteger() && op.element.getIntOrFloatBitWidth() < 32;
  Value product = builder.make<graph::InnerProductOp>(
      RankedTensorType::get({batch, left[1], right[2]},
                            wraps ? builder.getI32Type() : op.element),
      op.source, op.weights, /*bias=*/Value(), /*source_scale=*/Value(),
      op.sourceZeroPoint, /*weights_scale=*/Value(), op.weightsZeroPoint,
      builder.getStringAttr("bmk,bkn->bmn"));
  return builder.cast(product, op.element);
}

/// The pixels of its source that a convolution with a kernel of one reads.
static Value readPixels(GraphBuilder &builder, const Convolution &op) {
  Extents &extents = builder.extents;
  Value input = op.source;
  if (!llvm::all_of(op.padding, [](int64_t amount) { return amount == 0; }))
    input = pad(builder, input,
                op.sourceZeroPoint ? op.sourceZeroPoint : builder.zero(input),
                op.padding, /*firstAxis=*/1);
  Window window = Window::covering(builder, extents.of(input));
  for (auto [axis, stride] : llvm::enumerate(op.strides)) {
    Extent &size = window.sizes[axis + 1];
    window.steps[axis + 1] = extents.constant(stride);
    size = extents.floorDivide(extents.add(size, extents.constant(stride - 1)),
                               extents.constant(stride));
  }
  return readWindow(builder, input, window);
}

Value convolvePixels(GraphBuilder &builder, const Convolution &op) {
  Value source = readPixels(builder, op);
  Shape extents = builder.extents.of(op.weights);
  Value weights =
      builder.reshape(op.weights, {extents.front(), extents.back()});
  Integers shape(tensorTypeOf(source).getShape());
  shape.back() = tensorTypeOf(weights).getDimSize(0);
  return builder.make<graph::InnerProductOp>(
      RankedTensorType::get(shape, op.element), source, weights, op.bias,
      /*source_scale=*/Value(), op.sourceZeroPoint, /*weights_scale=*/Value(),
      op.weightsZeroPoint,
      builder.getStringAttr(rankOf(source) == 4 ? "bhwk,nk->bhwn"
                                                : "bdhwk,nk->bdhwn"));
}

// With a 1x1 kernel there is nothing to sum.
Value scalePixels(GraphBuilder &builder, const Convolution &op) {
  Extents &extents = builder.extents;
  auto center = [&](Value tensor, Value zeroPoint) {
    tensor = builder.cast(tensor, op.element);
    return zeroPoint ? builder.binary(Sub, tensor,
                                      builder.widen(zeroPoint, op.element))
                     : tensor;
  };
  Value source = readPixels(builder, op);
  Shape shape = extents.of(source);
  shape.push_back(extents.constant(1));
  source = center(builder.reshape(source, shape), op.sourceZeroPoint);
  Value product =
      builder.binary(Mul, source, center(op.weights, op.weightsZeroPoint));
  shape.pop_back();
  shape.back() = extents.multiply(shape.back(), extents.of(op.weights, 3));
  product = builder.reshape(product, shape);
  return builder.binary(Add, product, builder.cast(op.bias, op.element));
}

} // namespace postfuse::importer::tosa_ops
