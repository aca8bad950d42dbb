// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=tosa.

// The output's zero point is added after rounding, and the sum saturates.
// CHECK-LABEL: @rescale(
// CHECK: %[[X:.*]] = postfuse.cast %arg0
// CHECK: %[[S:.*]] = postfuse.fixed_point_multiply %[[X]] by %arg1 shift %arg2 rounding double
// CHECK: %[[Z:.*]] = arith.constant dense<253> : tensor<i32>
// CHECK: %[[SUM:.*]] = postfuse.binary add %[[S]], %[[Z]]
// CHECK: %[[R:.*]] = postfuse.reorder %[[SUM]] : tensor<4x2xi32> -> tensor<4x2xui8>
// CHECK: postfuse.bitcast %[[R]]
func.func @rescale(%x: tensor<4x2xi16>, %m: tensor<2xi32>, %s: tensor<2xi8>) -> tensor<4x2xi8> {
  %in = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %out = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.rescale %x, %m, %s, %in, %out
      {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = true}
      : (tensor<4x2xi16>, tensor<2xi32>, tensor<2xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<4x2xi8>
  return %0 : tensor<4x2xi8>
}

// CHECK-LABEL: @matmul(
// CHECK: %[[Z:.*]] = arith.constant dense<5> : tensor<i8>
// CHECK: postfuse.inner_product %arg0, %arg1 axes "bmk,bkn->bmn" weights_zero_point(%[[Z]] :
func.func @matmul(%a: tensor<2x4x8xi8>, %b: tensor<2x8x3xi8>) -> tensor<2x4x3xi32> {
  %za = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %zb = "tosa.const"() {values = dense<5> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.matmul %a, %b, %za, %zb : (tensor<2x4x8xi8>, tensor<2x8x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x4x3xi32>
  return %0 : tensor<2x4x3xi32>
}

// CHECK-LABEL: @rounding_shift(
// CHECK-NEXT: postfuse.shift right %arg0 by 3 rounding half_up
func.func @rounding_shift(%x: tensor<4xi32>) -> tensor<4xi32> {
  %three = "tosa.const"() {values = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = tosa.arithmetic_right_shift %x, %three {round = true} : (tensor<4xi32>, tensor<1xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// A float is rounded and saturated; an integer wraps.
// CHECK-LABEL: @casts(
// CHECK-NEXT: postfuse.reorder %arg0 : tensor<4xf32> -> tensor<4xi32>
// CHECK-NEXT: postfuse.cast {{.*}} -> tensor<4xi8>
func.func @casts(%x: tensor<4xf32>) -> tensor<4xi8> {
  %0 = tosa.cast %x : (tensor<4xf32>) -> tensor<4xi32>
  %1 = tosa.cast %0 : (tensor<4xi32>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}

// CHECK-LABEL: @clamp_ignoring_nan(
// CHECK: %[[LOW:.*]] = arith.constant dense<1.0
// CHECK: %[[CLAMPED:.*]] = postfuse.binary min
// CHECK: %[[NAN:.*]] = postfuse.binary ne %arg0, %arg0
// CHECK: postfuse.select %[[NAN]], %[[LOW]], %[[CLAMPED]]
func.func @clamp_ignoring_nan(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.clamp %x {min_val = 1.0 : f32, max_val = 6.0 : f32, nan_mode = IGNORE} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @reverse_and_tile(
// CHECK-NEXT: postfuse.slice %arg0 offsets [2] steps [-1]
// CHECK-NEXT: postfuse.reshape {{.*}} -> tensor<1x3xf32>
// CHECK-NEXT: postfuse.broadcast {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: postfuse.reshape {{.*}} -> tensor<6xf32>
func.func @reverse_and_tile(%x: tensor<3xf32>) -> tensor<6xf32> {
  %twice = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.reverse %x {axis = 0 : i32} : (tensor<3xf32>) -> tensor<3xf32>
  %1 = tosa.tile %0, %twice : (tensor<3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}
