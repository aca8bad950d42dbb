// Reductions and `quantize_weights` become reduce kernels.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-lower | FileCheck %s

// CHECK-LABEL: @centre_columns(
// CHECK-NEXT: kernel.reduce (%arg0) loops [6] over [4]
// CHECK: %[[X:.*]] = kernel.load <0 as f32 at "i0 + 6*i1">
// CHECK-NEXT: %[[MAX:.*]] = kernel.reduce_max %[[X]]
// CHECK-NEXT: %[[CENTRED:.*]] = arith.subf %[[X]], %[[MAX]]
// CHECK-NEXT: kernel.store %[[MAX]] to <1 as f32 at "i0">
// CHECK-NEXT: kernel.store %[[CENTRED]] to <2 as f32 at "i0 + 6*i1">
func.func @centre_columns(%x: tensor<4x6xf32>) -> (tensor<1x6xf32>, tensor<4x6xf32>) {
  %0 = postfuse.reduce max %x axes [0] : tensor<4x6xf32> -> tensor<1x6xf32>
  %1 = postfuse.binary sub %x, %0 : tensor<4x6xf32>, tensor<1x6xf32> -> tensor<4x6xf32>
  return %0, %1 : tensor<1x6xf32>, tensor<4x6xf32>
}

// Nine bytes of weights, three of zeros, and three sums.
// CHECK-LABEL: @appended(
// CHECK-NEXT: kernel.reduce (%arg0) loops [3] over [3]
// CHECK: #kernel.cleared<1 from "9" count "3">
// CHECK: kernel.load
// CHECK-NOT: kernel.load
// CHECK: kernel.store %{{.*}} to <1 as i8 at "i0 + 3*i1">
// CHECK-NEXT: kernel.store %{{.*}} to <1 as f32 at "3 + i0">
func.func @appended(%w: tensor<3x3xf32>) -> tensor<24xi8> {
  %0 = postfuse.quantize_weights %w axes [0] rnn appended "ab" : tensor<3x3xf32> -> tensor<24xi8>
  return %0 : tensor<24xi8>
}

// CHECK-LABEL: @appended_with_padding(
// CHECK: kernel.reduce {{.*}} loops [4] over [3]
// CHECK-NOT: clear
// CHECK: kernel.store %{{.*}} to <2 as i32 at "3 + i0">
func.func @appended_with_padding(%w: tensor<3x3xf32>) -> tensor<28xi8> {
  %0 = postfuse.quantize_weights %w axes [0] s8s8 appended "Ba4b" : tensor<3x3xf32> -> tensor<28xi8>
  return %0 : tensor<28xi8>
}

!blocked = tensor<3x3xf32, #postfuse.tag<"Ba8b">>

// The loops run over another result's padding, where there is no sum to store.
// CHECK-LABEL: @appended_beside_padding(
// CHECK: kernel.reduce {{.*}} loops [8] over [3]
// CHECK: kernel.store %{{.*}} to <{{.}} as i32 at "3 + i0 where 0 <= i0 < 3">
func.func @appended_beside_padding(%w: tensor<3x3xf32>) -> (!blocked, tensor<24xi8>) {
  %0 = postfuse.reorder %w saturate : tensor<3x3xf32> -> !blocked
  %1 = postfuse.quantize_weights %0 axes [0] s8s8 appended "ab" : !blocked -> tensor<24xi8>
  return %0, %1 : !blocked, tensor<24xi8>
}
