// Inner products become contractions.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-lower | FileCheck %s

// CHECK-LABEL: @views_on_both_sides(
// CHECK-NEXT: kernel.contraction (%arg0, %arg1) loops [4, 6] over [8] in i32
// CHECK-NEXT:   source <0 as ui8 at "i0 + 4*i2">
// CHECK-NEXT:   weights <1 as i8 at "8*i1 + i2">
// CHECK: %[[SUM:.*]] = kernel.accumulator
// CHECK-NEXT: kernel.store %[[SUM]] to <2 as i32 at "i0 + 4*i1">
func.func @views_on_both_sides(%x: tensor<8x4xi8>, %w: tensor<6x8xi8>) -> tensor<6x4xi32> {
  %0 = postfuse.bitcast %x : tensor<8x4xi8> -> tensor<8x4xui8>
  %1 = postfuse.transpose %0 [1, 0] : tensor<8x4xui8> -> tensor<4x8xui8>
  %2 = postfuse.cast %1 : tensor<4x8xui8> -> tensor<4x8xi32>
  %3 = postfuse.inner_product %2, %w : tensor<4x8xi32>, tensor<6x8xi8> -> tensor<4x6xi32>
  %4 = postfuse.transpose %3 [1, 0] : tensor<4x6xi32> -> tensor<6x4xi32>
  return %4 : tensor<6x4xi32>
}

// CHECK-LABEL: @source_zero_point(
// CHECK-DAG: %[[SUM:.*]] = kernel.accumulator
// CHECK-DAG: %[[ZERO:.*]] = kernel.load <2 as i32 at "i0">
// CHECK-DAG: %[[WEIGHTS:.*]] = kernel.weights_sum
// CHECK: %[[EXCESS:.*]] = arith.muli %[[ZERO]], %[[WEIGHTS]]
// CHECK-NEXT: arith.subi %[[SUM]], %[[EXCESS]]
func.func @source_zero_point(%x: tensor<4x8xui8>, %w: tensor<6x8xi8>, %z: tensor<4x1xi32>)
    -> tensor<4x6xi32> {
  %0 = postfuse.inner_product %x, %w source_zero_point(%z : tensor<4x1xi32>)
      : tensor<4x8xui8>, tensor<6x8xi8> -> tensor<4x6xi32>
  return %0 : tensor<4x6xi32>
}

// CHECK-LABEL: @dequantized_weights(
// CHECK: weights <1 as i4 at "8*i1 + i2">
// CHECK: scale <2 as f32 at "2*i1 + i2 / 4">
// CHECK-SAME: bf16
func.func @dequantized_weights(%x: tensor<4x8xbf16>, %w: tensor<6x8xi4>, %s: tensor<6x2xf32>)
    -> tensor<4x6xf32> {
  %0 = postfuse.reorder %w input_scale(%s : tensor<6x2xf32>) : tensor<6x8xi4> -> tensor<6x8xbf16>
  %1 = postfuse.inner_product %x, %0 : tensor<4x8xbf16>, tensor<6x8xbf16> -> tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK-LABEL: @scale_after_the_sum(
// CHECK-NOT: scale <
// CHECK: kernel.load <2 as f32 at "i1">
// CHECK-NEXT: arith.mulf
func.func @scale_after_the_sum(%x: tensor<4x8xf32>, %w: tensor<6x8xi8>, %s: tensor<6x1xf32>)
    -> tensor<4x6xf32> {
  %0 = postfuse.inner_product %x, %w weights_scale(%s : tensor<6x1xf32>)
      : tensor<4x8xf32>, tensor<6x8xi8> -> tensor<4x6xf32>
  return %0 : tensor<4x6xf32>
}

// CHECK-LABEL: @splat_weights(
// CHECK-NEXT: %[[TWO:.*]] = arith.constant dense<2.000000e+00> : tensor<f32>
// CHECK-NEXT: kernel.contraction (%arg0, %[[TWO]])
// CHECK: weights <1 as f32 at "0">
func.func @splat_weights(%x: tensor<4x8xf32>) -> tensor<4x6xf32> {
  %w = arith.constant dense<2.0> : tensor<6x8xf32>
  %0 = postfuse.inner_product %x, %w : tensor<4x8xf32>, tensor<6x8xf32> -> tensor<4x6xf32>
  return %0 : tensor<4x6xf32>
}

!blocked = tensor<4x6xf32, #postfuse.tag<"Ba4b">>

// CHECK-LABEL: @blocked_output(
// CHECK: loops [4, 8] over [3]
// CHECK-NEXT: source <0 as f32 at "3*i0 + i2">
// CHECK-NEXT: weights <1 as f32 at "3*i1 + i2 where 0 <= i1 < 6">
// CHECK: arith.select
func.func @blocked_output(%x: tensor<4x3xf32>, %w: tensor<6x3xf32>) -> !blocked {
  %0 = postfuse.inner_product %x, %w : tensor<4x3xf32>, tensor<6x3xf32> -> !blocked
  return %0 : !blocked
}
