// Views and layouts become index maps.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-lower | FileCheck %s

// CHECK-LABEL: @move(
// CHECK-NEXT: kernel.map (%arg0) loops [6, 4]
// CHECK: %[[X:.*]] = kernel.load <0 as bf16 at "3*(i0 % 2) + i0 / 2 + 6*i1">
// CHECK-NEXT: kernel.store %[[X]] to <1 as bf16 at "4*i0 + i1">
func.func @move(%x: tensor<4x6xbf16>) -> tensor<6x4xbf16> {
  %0 = postfuse.shuffle %x axis 1 groups 2 : tensor<4x6xbf16>
  %1 = postfuse.transpose %0 [1, 0] : tensor<4x6xbf16> -> tensor<6x4xbf16>
  return %1 : tensor<6x4xbf16>
}

// CHECK-LABEL: @reversed_slice(
// CHECK: kernel.load <0 as f32 at "8 - 2*i0">
func.func @reversed_slice(%x: tensor<10xf32>) -> tensor<4xf32> {
  %0 = postfuse.slice %x offsets [8] steps [-2] : tensor<10xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @grouped_scale(
// CHECK: kernel.load <1 as f32 at "i1 / 4">
func.func @grouped_scale(%x: tensor<3x8xi8>, %s: tensor<2xf32>) -> tensor<3x8xf32> {
  %0 = postfuse.reorder %x input_scale(%s : tensor<2xf32>) : tensor<3x8xi8> -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// A guarded load gives the zeros by itself.
// CHECK-LABEL: @pad_with_zeros(
// CHECK: %[[X:.*]] = kernel.load <0 as f32 at "-2 + i0 where 2 <= i0 < 7">
// CHECK-NEXT: kernel.store %[[X]]
func.func @pad_with_zeros(%x: tensor<5xf32>) -> tensor<8xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.pad %x with %zero low [2] : tensor<5xf32>, tensor<f32> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @pad_with_ones(
// CHECK: kernel.load <{{.}} as i1 at "0 where 2 <= i0 < 7">
// CHECK: %[[PADDED:.*]] = arith.select
// CHECK-NEXT: kernel.store %[[PADDED]]
func.func @pad_with_ones(%x: tensor<5xf32>) -> tensor<8xf32> {
  %one = arith.constant dense<1.0> : tensor<f32>
  %0 = postfuse.pad %x with %one low [2] : tensor<5xf32>, tensor<f32> -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

!blocked = tensor<3x5xf32, #postfuse.tag<"Ba4b">>

// CHECK-LABEL: @blocked_output(
// CHECK: kernel.map {{.*}} loops [3, 8]
// CHECK: kernel.load <0 as f32 at "5*i0 + i1 where 0 <= i1 < 5">
// CHECK: %[[PADDED:.*]] = arith.select
// CHECK-NEXT: kernel.store %[[PADDED]] to <2 as f32 at "4*i0 + i1 % 4 + 12*(i1 / 4)">
func.func @blocked_output(%x: tensor<3x5xf32>) -> !blocked {
  %0 = postfuse.eltwise linear %x alpha 2.0 beta 1.0 : tensor<3x5xf32>
  %1 = postfuse.reorder %0 : tensor<3x5xf32> -> !blocked
  return %1 : !blocked
}

// CHECK-LABEL: @blocked_input(
// CHECK: kernel.map (%arg0) loops [3, 5]
func.func @blocked_input(%x: !blocked) -> tensor<3x5xf32> {
  %0 = postfuse.reorder %x : !blocked -> tensor<3x5xf32>
  return %0 : tensor<3x5xf32>
}

// CHECK-LABEL: @last_nibble(
// CHECK: #kernel.cleared<1 from "2" count "1">
func.func @last_nibble(%x: tensor<5xi8>) -> tensor<5xi4> {
  %0 = postfuse.reorder %x : tensor<5xi8> -> tensor<5xi4>
  return %0 : tensor<5xi4>
}

// The extent 's0 - 4' is not negative, so blocks within blocks divide it.
// CHECK-LABEL: @blocks_of_a_difference(
// CHECK: kernel.map
func.func @blocks_of_a_difference(%x: tensor<?xf32>) -> tensor<?xf32, #postfuse.tag<"A8a2a">> {
  %first = arith.constant 0 : index
  %four = arith.constant 4 : index
  %whole = tensor.dim %x, %first : tensor<?xf32>
  %rest = arith.subi %whole, %four : index
  %0 = postfuse.slice %x offsets [4] steps [1] extents(%rest)
      : tensor<?xf32> -> tensor<?xf32, #postfuse.tag<"A8a2a">>
  return %0 : tensor<?xf32, #postfuse.tag<"A8a2a">>
}
