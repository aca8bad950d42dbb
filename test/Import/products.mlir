// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg.

// CHECK-LABEL: @zero_start(
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 axes "mk,kn->mn" : tensor<4x8xf16>, tensor<8x2xbf16> -> tensor<4x2xf32>
// CHECK-NEXT: return
func.func @zero_start(%a: tensor<4x8xf16>, %b: tensor<8x2xbf16>) -> tensor<4x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<4x2xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<4x8xf16>, tensor<8x2xbf16>) outs(%zero : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}

// CHECK-LABEL: @transposed_with_bias(
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 axes "mk,nk->mn" bias(%arg2 : tensor<2xf32>)
// CHECK-NEXT: return
func.func @transposed_with_bias(%a: tensor<4x8xf32>, %b: tensor<2x8xf32>, %bias: tensor<2xf32>) -> tensor<4x2xf32> {
  %e = tensor.empty() : tensor<4x2xf32>
  %start = linalg.broadcast ins(%bias : tensor<2xf32>) outs(%e : tensor<4x2xf32>) dimensions = [0]
  %0 = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<4x8xf32>, tensor<2x8xf32>) outs(%start : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}

// CHECK-LABEL: @unsigned_and_dynamic(
// CHECK-NEXT: %[[A:.*]] = postfuse.bitcast %arg0 : tensor<?x?xi8> -> tensor<?x?xui8>
// CHECK-NEXT: %[[B:.*]] = postfuse.bitcast %arg1
// CHECK-NEXT: postfuse.inner_product %[[A]], %[[B]] axes "mk,kn->mn" bias(%arg2 :
// CHECK-NEXT: return
func.func @unsigned_and_dynamic(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// CHECK-LABEL: @quantized(
// CHECK-NEXT: %[[Z:.*]] = arith.constant dense<-128> : tensor<i32>
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 {{.*}} source_zero_point(%[[Z]] : tensor<i32>) : tensor<4x8xi8>
func.func @quantized(%a: tensor<4x8xi8>, %b: tensor<8x2xi8>, %c: tensor<4x2xi32>) -> tensor<4x2xi32> {
  %za = arith.constant -128 : i32
  %zb = arith.constant 0 : i32
  %0 = linalg.quantized_matmul ins(%a, %b, %za, %zb : tensor<4x8xi8>, tensor<8x2xi8>, i32, i32)
      outs(%c : tensor<4x2xi32>) -> tensor<4x2xi32>
  return %0 : tensor<4x2xi32>
}

// CHECK-LABEL: @narrow_sum_wraps(
// CHECK-NEXT: %[[P:.*]] = postfuse.inner_product {{.*}} axes "k,k->" {{.*}} -> tensor<i32>
// CHECK-NEXT: postfuse.cast %[[P]] : tensor<i32> -> tensor<i8>
func.func @narrow_sum_wraps(%a: tensor<8xi8>, %b: tensor<8xi8>, %c: tensor<i8>) -> tensor<i8> {
  %0 = linalg.dot ins(%a, %b : tensor<8xi8>, tensor<8xi8>) outs(%c : tensor<i8>) -> tensor<i8>
  return %0 : tensor<i8>
}

// CHECK-LABEL: @blocked(
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 axes "mkil,nkjl->mnij"
func.func @blocked(%a: tensor<2x3x4x5xf32>, %b: tensor<6x3x7x5xf32>, %c: tensor<2x6x4x7xf32>) -> tensor<2x6x4x7xf32> {
  %0 = linalg.mmt4d ins(%a, %b : tensor<2x3x4x5xf32>, tensor<6x3x7x5xf32>) outs(%c : tensor<2x6x4x7xf32>) -> tensor<2x6x4x7xf32>
  return %0 : tensor<2x6x4x7xf32>
}

// CHECK-LABEL: @batch_reduce(
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 axes "kml,kln->mn"
func.func @batch_reduce(%a: tensor<3x4x8xf32>, %b: tensor<3x8x2xf32>, %c: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %0 = linalg.batch_reduce_matmul ins(%a, %b : tensor<3x4x8xf32>, tensor<3x8x2xf32>) outs(%c : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %0 : tensor<4x2xf32>
}

// A window of one element does not slide.
// CHECK-LABEL: @pointwise_convolution(
// CHECK: postfuse.inner_product
func.func @pointwise_convolution(%x: tensor<2x5x5x8xf32>, %w: tensor<1x1x8x4xf32>, %y: tensor<2x5x5x4xf32>) -> tensor<2x5x5x4xf32> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<2x5x5x8xf32>, tensor<1x1x8x4xf32>) outs(%y : tensor<2x5x5x4xf32>) -> tensor<2x5x5x4xf32>
  return %0 : tensor<2x5x5x4xf32>
}
