// A kernel of one pixel slides no window.
// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tosa.
// RUN: postfuse-run %s --target=reference | FileCheck %s --check-prefix=VALUES
// RUN: postfuse-run %s --no-fold --check

// CHECK-LABEL: @channels_first(
// CHECK: postfuse.inner_product {{.*}} : tensor<?x3x?x5xf32>, tensor<4x3xf32> -> tensor<?x4x?x5xf32>
// CHECK-NEXT: return
func.func @channels_first(%x: tensor<?x3x?x5xf32>, %w: tensor<4x3x1x1xf32>, %y: tensor<?x4x?x5xf32>) -> tensor<?x4x?x5xf32> {
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<?x3x?x5xf32>, tensor<4x3x1x1xf32>) outs(%y : tensor<?x4x?x5xf32>) -> tensor<?x4x?x5xf32>
  return %0 : tensor<?x4x?x5xf32>
}

// CHECK-LABEL: @strided_and_quantized(
// CHECK: postfuse.slice %arg0 offsets [0, 0, 0, 0] steps [1, 2, 3, 1]
// CHECK: postfuse.inner_product {{.*}} source_zero_point({{.*}} weights_zero_point({{.*}} : tensor<1x3x2x8xi8>,
func.func @strided_and_quantized(%x: tensor<1x5x6x8xi8>, %w: tensor<1x1x8x4xi8>, %zx: i32, %zw: i32, %y: tensor<1x3x2x4xi32>) -> tensor<1x3x2x4xi32> {
  %0 = linalg.conv_2d_nhwc_hwcf_q {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}
      ins(%x, %w, %zx, %zw : tensor<1x5x6x8xi8>, tensor<1x1x8x4xi8>, i32, i32) outs(%y : tensor<1x3x2x4xi32>) -> tensor<1x3x2x4xi32>
  return %0 : tensor<1x3x2x4xi32>
}

// CHECK-LABEL: @grouped(
// CHECK: postfuse.inner_product
func.func @grouped(%x: tensor<2x2x3x4x4xf32>, %w: tensor<2x5x3x1x1xf32>, %y: tensor<2x2x5x4x4xf32>) -> tensor<2x2x5x4x4xf32> {
  %0 = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<2x2x3x4x4xf32>, tensor<2x5x3x1x1xf32>) outs(%y : tensor<2x2x5x4x4xf32>) -> tensor<2x2x5x4x4xf32>
  return %0 : tensor<2x2x5x4x4xf32>
}

// CHECK-LABEL: @main(
// CHECK: postfuse.inner_product {{.*}} axes "bhwk,nk->bhwn"
func.func @main() -> (tensor<1x1x3x1xi32>, tensor<1x1x2x4xi32>) {
  %x = arith.constant dense<[[[[1, 2], [3, 4], [5, 6], [7, 8]]]]> : tensor<1x1x4x2xi8>
  %w = arith.constant dense<[[[[12, 3]]]]> : tensor<1x1x1x2xi8>
  %bias = arith.constant dense<100> : tensor<1xi32>
  %one = arith.constant dense<1> : tensor<1xi8>
  %two = arith.constant dense<2> : tensor<1xi8>
  // The padding is the zero point, so the first pixel is the bias alone.
  // VALUES: = [100, 123, 167]
  %0 = tosa.conv2d %x, %w, %bias, %one, %two {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 2>}
      : (tensor<1x1x4x2xi8>, tensor<1x1x1x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x1xi32>
  // VALUES: = [100, 100, 103, 104, 106, 112, 121, 128]
  %each = arith.constant dense<[[[[3, 4], [5, 6]]]]> : tensor<1x1x2x2xi8>
  %1 = tosa.depthwise_conv2d %x, %each, %bias, %one, %two {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 3>}
      : (tensor<1x1x4x2xi8>, tensor<1x1x2x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x4xi32>
  return %0, %1 : tensor<1x1x3x1xi32>, tensor<1x1x2x4xi32>
}
