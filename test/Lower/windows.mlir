// A convolution or a pooling is one kernel with its post-ops, and runs over its
// channels innermost.

// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower \
// RUN:   | FileCheck %s --implicit-check-not=kernel.map --implicit-check-not="kernel.reduce (" --implicit-check-not=kernel.contraction
// RUN: postfuse-run %s --entry=layers --check
// RUN: postfuse-run %s --entry=quantized --check
// RUN: postfuse-run %s --entry=depthwise --check
// RUN: postfuse-run %s --entry=transposed --check
// RUN: postfuse-run %s --entry=dynamic --check --input=2x3x9x12xf32=1 --input=4x3x3x3xf32=1
// RUN: not postfuse-run %s --entry=dynamic --input=1x3x2x12xf32=1 --input=4x3x3x3xf32=1 2>&1 | FileCheck %s --check-prefix=SHORT

// The first layer stores into the padded source of the second, channels last.
// CHECK-LABEL: @layers(
// CHECK: %[[INNER:.*]] = kernel.contraction {{.*}} loops [1, 6, 6, 8] over [1, 1, 4]
// CHECK: kernel.store {{.*}} at "72 + 64*i1 + 8*i2 + i3">
// CHECK: %[[PADDED:.*]] = kernel.map (%[[INNER]])
// CHECK: kernel.contraction (%[[PADDED]], {{.*}} loops [1, 6, 6, 5] over [3, 3, 8]
// CHECK-NEXT: source <0 as f32 at "64*i1 + 8*i2 + 64*i4 + 8*i5 + i6">
func.func @layers(%x: tensor<1x4x6x6xf32>, %v: tensor<8x4x1x1xf32>, %w: tensor<5x8x3x3xf32>,
    %b: tensor<5xf32>, %skip: tensor<1x5x6x6xf32>) -> tensor<1x5x6x6xf32> {
  %0 = postfuse.convolution %x, %v : tensor<1x4x6x6xf32>, tensor<8x4x1x1xf32> -> tensor<1x8x6x6xf32>
  %1 = postfuse.eltwise relu %0 : tensor<1x8x6x6xf32>
  %2 = postfuse.convolution %1, %w low [1, 1] high [1, 1] bias(%b : tensor<5xf32>)
      : tensor<1x8x6x6xf32>, tensor<5x8x3x3xf32> -> tensor<1x5x6x6xf32>
  %3 = postfuse.binary add %2, %skip : tensor<1x5x6x6xf32>, tensor<1x5x6x6xf32> -> tensor<1x5x6x6xf32>
  return %3 : tensor<1x5x6x6xf32>
}

// Dequantized operands are summed as integers, and the border is the zero point.
// CHECK-LABEL: @quantized(
// CHECK: kernel.map (%arg0) loops [2, 4, 7]
// CHECK: kernel.contraction {{.*}} in i32
// CHECK: kernel.map (%arg4,
// CHECK: kernel.contraction {{.*}} over [3, 4] in i32
func.func @quantized(%x: tensor<2x4x7xui8>, %w: tensor<4x4x3xi8>, %s: tensor<f32>,
    %t: tensor<4x1x1xf32>, %z: tensor<ui8>) -> tensor<2x4x6xf32> {
  %0 = postfuse.convolution %x, %w : tensor<2x4x7xui8>, tensor<4x4x3xi8> -> tensor<2x4x5xi32>
  %1 = postfuse.cast %0 : tensor<2x4x5xi32> -> tensor<2x4x5xui8>
  %2 = postfuse.reorder %1 input_scale(%s : tensor<f32>) input_zero_point(%z : tensor<ui8>)
      : tensor<2x4x5xui8> -> tensor<2x4x5xf32>
  %3 = postfuse.reorder %w input_scale(%t : tensor<4x1x1xf32>) : tensor<4x4x3xi8> -> tensor<4x4x3xf32>
  %4 = postfuse.convolution %2, %3 low [2] high [1] : tensor<2x4x5xf32>, tensor<4x4x3xf32> -> tensor<2x4x6xf32>
  return %4 : tensor<2x4x6xf32>
}

// CHECK-LABEL: @depthwise(
// CHECK: kernel.map (%arg0) loops [1, 16, 7, 7]
// CHECK: kernel.reduce {{.*}} loops [1, 5, 5, 16, 1] over [3, 3]
// CHECK: kernel.map
// CHECK: kernel.reduce {{.*}} loops [1, 3, 3, 16] over [3, 3]
func.func @depthwise(%x: tensor<1x16x7x7xf32, #postfuse.tag<"nhwc">>, %w: tensor<16x1x3x3xf32>)
    -> tensor<1x16x3x3xf32> {
  %0 = postfuse.convolution %x, %w groups 16
      : tensor<1x16x7x7xf32, #postfuse.tag<"nhwc">>, tensor<16x1x3x3xf32> -> tensor<1x16x5x5xf32>
  %1 = postfuse.eltwise tanh %0 : tensor<1x16x5x5xf32>
  %2 = postfuse.pool max %1 sizes [3, 3] strides [2, 2] low [1, 1] high [1, 1]
      : tensor<1x16x5x5xf32> -> tensor<1x16x3x3xf32>
  return %2 : tensor<1x16x3x3xf32>
}

// The weights are only a view. Each of the four phases has three columns.
// CHECK-LABEL: @transposed(
// CHECK: kernel.contraction {{.*}} loops [1, 5, 5, 12] over [1, 1, 8]
func.func @transposed(%x: tensor<1x8x5x5xf32>, %w: tensor<8x3x2x2xf32> {postfuse.constant})
    -> tensor<1x3x10x10xf32> {
  %0 = postfuse.convolution %x, %w transposed strides [2, 2]
      : tensor<1x8x5x5xf32>, tensor<8x3x2x2xf32> -> tensor<1x3x10x10xf32>
  %1 = postfuse.eltwise relu %0 : tensor<1x3x10x10xf32>
  return %1 : tensor<1x3x10x10xf32>
}

// CHECK-LABEL: @dynamic(
// CHECK: kernel.map (%arg0) loops ["s0", 3, "s1", "s2"]
// CHECK: kernel.contraction
// CHECK: kernel.map
// CHECK: kernel.reduce
// SHORT: window needs room for a window on axis 1
func.func @dynamic(%x: tensor<?x3x?x?xf32>, %w: tensor<4x3x3x3xf32>) -> tensor<?x4x?x?xf32> {
  %0 = postfuse.convolution %x, %w strides [2, 1]
      : tensor<?x3x?x?xf32>, tensor<4x3x3x3xf32> -> tensor<?x4x?x?xf32>
  %1 = postfuse.pool max %0 sizes [3, 2] strides [2, 2] low [1, 0] high [1, 1]
      : tensor<?x4x?x?xf32> -> tensor<?x4x?x?xf32>
  return %1 : tensor<?x4x?x?xf32>
}
