// A convolution whose window is much padding becomes a sum of its taps.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-run %s --entry=dilated --check
// RUN: postfuse-run %s --entry=one_pixel --check
// RUN: postfuse-run %s --entry=one_axis --check
// RUN: postfuse-run %s --entry=infinite_weight | FileCheck %s --check-prefix=INF

!w = tensor<5x64x3x3xf32>

// CHECK-LABEL: @dilated(
// CHECK-COUNT-9: postfuse.inner_product
// CHECK-NOT: postfuse.inner_product
func.func @dilated(%x: tensor<2x64x9x10xf32>, %w: !w, %b: tensor<5xf32>)
    -> tensor<2x5x9x10xf32> {
  %0 = postfuse.convolution %x, %w dilations [6, 6] low [6, 6] high [6, 6]
      bias(%b : tensor<5xf32>)
      : tensor<2x64x9x10xf32>, !w -> tensor<2x5x9x10xf32>
  return %0 : tensor<2x5x9x10xf32>
}

// CHECK-LABEL: @one_pixel(
// CHECK: postfuse.inner_product {{.*}} tensor<5x64x1x1xf32>
// CHECK-NOT: postfuse.inner_product
func.func @one_pixel(%x: tensor<3x64x1x1xf32>, %w: !w) -> tensor<3x5x1x1xf32> {
  %0 = postfuse.convolution %x, %w low [1, 1] high [1, 1]
      : tensor<3x64x1x1xf32>, !w -> tensor<3x5x1x1xf32>
  return %0 : tensor<3x5x1x1xf32>
}

// The first row of taps is never inside.
// CHECK-LABEL: @one_axis(
// CHECK-COUNT-2: postfuse.inner_product
// CHECK-NOT: postfuse.inner_product
func.func @one_axis(%x: tensor<1x128x7x12xf32>, %w: tensor<6x64x3x3xf32>)
    -> tensor<1x6x3x12xf32> {
  %0 = postfuse.convolution %x, %w groups 2 strides [2, 1] dilations [4, 1]
      low [5, 1] high [2, 1]
      : tensor<1x128x7x12xf32>, tensor<6x64x3x3xf32> -> tensor<1x6x3x12xf32>
  return %0 : tensor<1x6x3x12xf32>
}

// The padding is zeros, and their product with an infinity is NaN.
// CHECK-LABEL: @infinite_weight(
// CHECK-COUNT-2: postfuse.inner_product
// INF: nan, nan, nan, nan, inf, inf, inf, inf
func.func @infinite_weight() -> tensor<1x1x8xf32> {
  %x = arith.constant dense<1.0> : tensor<1x64x8xf32>
  %w = arith.constant dense<0x7F800000> : tensor<1x64x2xf32>
  %0 = postfuse.convolution %x, %w dilations [4] low [4]
      : tensor<1x64x8xf32>, tensor<1x64x2xf32> -> tensor<1x1x8xf32>
  return %0 : tensor<1x1x8xf32>
}
