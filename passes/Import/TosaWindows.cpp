// TOSA's convolutions and poolings. Their tensors have the channels last, and
// the transpositions around each graph op are views.

#include "Import/TosaOps.h"

using namespace mlir;

namespace postfuse::importer::tosa_ops {

using enum BinaryKind;
using graph::PoolKind;

static Value toChannelsFirst(GraphBuilder &builder, Value tensor) {
  Integers order = {0, rankOf(tensor) - 1};
  llvm::append_range(order, llvm::seq<int64_t>(1, rankOf(tensor) - 1));
  return builder.transpose(tensor, order);
}

static Value toChannelsLast(GraphBuilder &builder, Value tensor) {
  Integers order = {0};
  llvm::append_range(order, llvm::seq<int64_t>(2, rankOf(tensor)));
  order.push_back(1);
  return builder.transpose(tensor, order);
}

static graph::WindowAxes windowsOf(const Sliding &sliding,
                                   ArrayRef<int64_t> sizes,
                                   bool isTransposed = false) {
  if (ShapedType::isDynamicShape(sizes))
    fail("its kernel has a dynamic extent");
  // The padding of a transposed convolution adds results.
  int64_t sign = isTransposed ? -1 : 1;
  graph::WindowAxes windows;
  for (auto [axis, size] : llvm::enumerate(sizes))
    windows.push_back({size, sliding.strides[axis],
                       sliding.dilations.empty() ? 1 : sliding.dilations[axis],
                       sign * sliding.padding[2 * axis],
                       sign * sliding.padding[2 * axis + 1]});
  return windows;
}

/// `weights` are as `postfuse.convolution` takes them.
static Value createConvolution(GraphBuilder &builder, const Convolution &op,
                               Value weights, int64_t groups,
                               bool isTransposed) {
  graph::WindowAxes windows = windowsOf(
      op, tensorTypeOf(weights).getShape().drop_front(2), isTransposed);
  auto convolution = graph::ConvolutionOp::create(
      builder, op.element, toChannelsFirst(builder, op.source), weights,
      windows, groups, isTransposed);
  convolution.getBiasMutable().assign(op.bias);
  if (op.sourceZeroPoint)
    convolution.getSourceZeroPointMutable().assign(op.sourceZeroPoint);
  if (op.weightsZeroPoint)
    convolution.getWeightsZeroPointMutable().assign(op.weightsZeroPoint);
  return toChannelsLast(builder, builder.verified(convolution));
}

static bool isOnePixel(ArrayRef<int64_t> kernel) {
  return llvm::all_of(kernel, [](int64_t extent) { return extent == 1; });
}

Value convolve(GraphBuilder &builder, const Convolution &op) {
  if (isOnePixel(tensorTypeOf(op.weights).getShape().drop_front().drop_back()))
    return convolvePixels(builder, op);
  return createConvolution(builder, op, toChannelsFirst(builder, op.weights),
                           /*groups=*/1, /*isTransposed=*/false);
}

Value convolveDepthwise(GraphBuilder &builder, const Convolution &op) {
  ArrayRef<int64_t> shape = tensorTypeOf(op.weights).getShape();
  if (isOnePixel(shape.take_front(2)))
    return scalePixels(builder, op);
  if (ShapedType::isDynamicShape(shape))
    fail("its weights have a dynamic extent");
  Value weights = builder.reshape(
      builder.transpose(op.weights, {2, 3, 0, 1}),
      getAsIndexOpFoldResult(builder.getContext(),
                             {shape[2] * shape[3], 1, shape[0], shape[1]}));
  return createConvolution(builder, op, weights, shape[2],
                           /*isTransposed=*/false);
}

Value convolveTransposed(GraphBuilder &builder, const Convolution &op) {
  return createConvolution(builder, op,
                           builder.transpose(op.weights, {3, 0, 1, 2}),
                           /*groups=*/1, /*isTransposed=*/true);
}

Value pool(GraphBuilder &builder, PoolKind kind, Value input,
           const Pooling &op) {
  return toChannelsLast(builder, builder.make<graph::PoolOp>(
                                     kind, toChannelsFirst(builder, input),
                                     windowsOf(op, op.sizes)));
}

// TOSA divides by multiplying with the reciprocal of the count, as a multiplier
// of 31 bits and a shift.
Value averageIntegers(GraphBuilder &builder, Value input, Value inputZeroPoint,
                      Value outputZeroPoint, const Pooling &op) {
  Type i32 = builder.getI32Type();
  Value terms = builder.binary(Sub, builder.cast(input, i32),
                               builder.widen(inputZeroPoint, i32));
  Value sums = pool(builder, PoolKind::Sum, terms, op);
  Value count = builder.integer(sums, op.sizes[0] * op.sizes[1]);
  if (llvm::any_of(op.padding, [](int64_t amount) { return amount != 0; })) {
    Shape shape = builder.extents.of(input);
    shape.front() = shape.back() = builder.extents.constant(1);
    count = pool(builder, PoolKind::Sum,
                 builder.broadcast(builder.integer(sums, 1), shape), op);
  }
  Value bits = builder.binary(
      Sub, builder.integer(count, 32),
      builder.eltwise(Algorithm::LeadingZeros,
                      builder.binary(Sub, count, builder.integer(count, 1))));
  Value divisor = builder.cast(count, builder.getI64Type());
  Value dividend = builder.shift(ShiftKind::Left,
                                 builder.integer(divisor, (1 << 30) + 1), bits);
  Value means = builder.make<graph::FixedPointMultiplyOp>(
      sums.getType(), sums,
      builder.cast(builder.binary(Div, dividend, divisor), i32),
      builder.binary(Add, bits, builder.integer(bits, 30)),
      graph::FixedPointRounding::Single);
  return builder.reorder(
      builder.binary(Add, means, builder.widen(outputZeroPoint, i32)),
      getElementTypeOrSelf(input));
}

} // namespace postfuse::importer::tosa_ops
