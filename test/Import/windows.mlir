// Convolutions and poolings that slide a window.

// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tosa.
// RUN: postfuse-run %s --no-fold | FileCheck %s --check-prefix=VALUES

// CHECK-LABEL: @channels_first(
// CHECK: postfuse.convolution {{.*}} strides [2, 1] dilations [1, 2] : tensor<?x3x?x9xf32>, tensor<4x3x3x2xf32>
func.func @channels_first(%x: tensor<?x3x?x9xf32>, %w: tensor<4x3x3x2xf32>, %y: tensor<?x4x?x7xf32>) -> tensor<?x4x?x7xf32> {
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}
      ins(%x, %w : tensor<?x3x?x9xf32>, tensor<4x3x3x2xf32>) outs(%y : tensor<?x4x?x7xf32>) -> tensor<?x4x?x7xf32>
  return %0 : tensor<?x4x?x7xf32>
}

// An axis whose kernel is one pixel is still a spatial one.
// CHECK-LABEL: @quantized(
// CHECK: postfuse.convolution {{.*}} source_zero_point({{.*}} weights_zero_point({{.*}} : tensor<2x8x5x6xi8>, tensor<4x8x1x3xi8>
func.func @quantized(%x: tensor<2x5x6x8xi8>, %w: tensor<1x3x8x4xi8>, %y: tensor<2x5x4x4xi32>) -> tensor<2x5x4x4xi32> {
  %zx = arith.constant -3 : i32
  %zw = arith.constant 200 : i32
  %0 = linalg.conv_2d_nhwc_hwcf_q ins(%x, %w, %zx, %zw : tensor<2x5x6x8xi8>, tensor<1x3x8x4xi8>, i32, i32)
      outs(%y : tensor<2x5x4x4xi32>) -> tensor<2x5x4x4xi32>
  return %0 : tensor<2x5x4x4xi32>
}

// CHECK-LABEL: @grouped(
// CHECK: postfuse.convolution {{.*}} groups 2 : tensor<2x6x4x4xf32>, tensor<10x3x2x2xf32>
func.func @grouped(%x: tensor<2x2x3x4x4xf32>, %w: tensor<2x5x3x2x2xf32>, %y: tensor<2x2x5x3x3xf32>) -> tensor<2x2x5x3x3xf32> {
  %0 = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<2x2x3x4x4xf32>, tensor<2x5x3x2x2xf32>) outs(%y : tensor<2x2x5x3x3xf32>) -> tensor<2x2x5x3x3xf32>
  return %0 : tensor<2x2x5x3x3xf32>
}

// CHECK-LABEL: @depthwise(
// CHECK: postfuse.convolution {{.*}} groups 3 : tensor<1x3x5x5xf32>, tensor<6x1x3x3xf32>
func.func @depthwise(%x: tensor<1x5x5x3xf32>, %w: tensor<3x3x3x2xf32>, %y: tensor<1x3x3x3x2xf32>) -> tensor<1x3x3x3x2xf32> {
  %0 = linalg.depthwise_conv_2d_nhwc_hwcm ins(%x, %w : tensor<1x5x5x3xf32>, tensor<3x3x3x2xf32>) outs(%y : tensor<1x3x3x3x2xf32>) -> tensor<1x3x3x3x2xf32>
  return %0 : tensor<1x3x3x3x2xf32>
}

// CHECK-LABEL: @pooling(
// CHECK: postfuse.window {{.*}} axis 1 sizes [3] strides [2]
// CHECK: postfuse.window {{.*}} axis 3 sizes [3] strides [2]
// CHECK: postfuse.reduce max
func.func @pooling(%x: tensor<1x8x7x4xf32>, %y: tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32> {
  %window = tensor.empty() : tensor<3x3xf32>
  %0 = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : tensor<1x8x7x4xf32>, tensor<3x3xf32>) outs(%y : tensor<1x3x3x4xf32>) -> tensor<1x3x3x4xf32>
  return %0 : tensor<1x3x3x4xf32>
}

// Any body may read a window.
// CHECK-LABEL: @distance(
// CHECK: postfuse.window
// CHECK: postfuse.reduce sum
func.func @distance(%x: tensor<9xf32>, %w: tensor<3xf32>, %y: tensor<5xf32>) -> tensor<5xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + 2 * k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%x, %w : tensor<9xf32>, tensor<3xf32>) outs(%y : tensor<5xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %difference = arith.subf %a, %b : f32
    %size = math.absf %difference : f32
    %next = arith.addf %sum, %size : f32
    linalg.yield %next : f32
  } -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @main(
// CHECK: postfuse.convolution
func.func @main() -> (tensor<2xi32>, tensor<1x1x3x1xi32>, tensor<1x1x2x2xi32>, tensor<1x1x6x1xi32>,
    tensor<1x1x2x1xi8>, tensor<1x1x4x1xi8>) {
  %row = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %digits = arith.constant dense<[100, 10, 1]> : tensor<3xi32>
  %start = arith.constant dense<[1000, 2000]> : tensor<2xi32>
  // VALUES: = [1123, 2234]
  %0 = linalg.conv_1d ins(%row, %digits : tensor<4xi32>, tensor<3xi32>) outs(%start : tensor<2xi32>) -> tensor<2xi32>

  // Less their zero points, these are [1, 2, 6] and [10, 1].
  %x = arith.constant dense<[[[[2], [3], [7]]]]> : tensor<1x1x3x1xi8>
  %w = arith.constant dense<[[[[12], [3]]]]> : tensor<1x1x2x1xi8>
  %bias = arith.constant dense<100> : tensor<1xi32>
  %one = arith.constant dense<1> : tensor<1xi8>
  %two = arith.constant dense<2> : tensor<1xi8>
  // VALUES: = [101, 112, 126]
  %1 = tosa.conv2d %x, %w, %bias, %one, %two {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x3x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x1xi32>
  // VALUES: = [112, 102, 126, 106]
  %each = arith.constant dense<[[[[12, 2]], [[3, 3]]]]> : tensor<1x2x1x2xi8>
  %2 = tosa.depthwise_conv2d %x, %each, %bias, %one, %two {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x3x1xi8>, tensor<1x2x1x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x2xi32>
  // VALUES: = [101, 120, 102, 160, 106, 100]
  %3 = tosa.transpose_conv2d %x, %w, %bias, %one, %two {acc_type = i32, out_pad = array<i64: 0, 0, -1, 1>, stride = array<i64: 1, 2>}
      : (tensor<1x1x3x1xi8>, tensor<1x1x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x6x1xi32>
  // VALUES: = [2, 7]
  %4 = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 2>}
      : (tensor<1x1x3x1xi8>) -> tensor<1x1x2x1xi8>
  // The means are 1, 1.5, 4 and 6.
  // VALUES: = [3, 4, 6, 8]
  %5 = tosa.avg_pool2d %x, %one, %two {acc_type = i32, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x1x3x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x4x1xi8>
  return %0, %1, %2, %3, %4, %5 : tensor<2xi32>, tensor<1x1x3x1xi32>, tensor<1x1x2x2xi32>, tensor<1x1x6x1xi32>,
      tensor<1x1x2x1xi8>, tensor<1x1x4x1xi8>
}
