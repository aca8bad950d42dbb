// RUN: postfuse-opt %s --postfuse-simplify | FileCheck %s

// CHECK-LABEL: @neutral_floats(
// CHECK-NEXT: return %arg0
func.func @neutral_floats(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<1.0> : tensor<f32>
  %1 = postfuse.binary mul %0, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %2 = arith.constant dense<-0.0> : tensor<f32>
  %3 = postfuse.binary add %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %4 = arith.constant dense<0.0> : tensor<f32>
  %5 = postfuse.binary sub %3, %4
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %6 = arith.constant dense<1.0> : tensor<f32>
  %7 = postfuse.binary div %5, %6
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %7 : tensor<64xf32>
}

// CHECK-LABEL: @neutral_integers(
// CHECK-NEXT: return %arg0
func.func @neutral_integers(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = postfuse.binary add %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = arith.constant dense<0> : tensor<i32>
  %3 = postfuse.binary xor %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %4 = arith.constant dense<-1> : tensor<i32>
  %5 = postfuse.binary and %3, %4
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %6 = postfuse.shift left %5 by 0 : tensor<64xi32>
  return %6 : tensor<64xi32>
}

// -0 + +0 is +0.
// CHECK-LABEL: @plus_zero_stays(
// CHECK: binary add
func.func @plus_zero_stays(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary add %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @zero_minus_stays(
// CHECK: binary sub
func.func @zero_minus_stays(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = postfuse.binary sub %0, %x
      : tensor<i32>, tensor<64xi32> -> tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @neutral_operand_enlarges(
// CHECK: binary mul {{.*}} -> tensor<2x64xf32>
func.func @neutral_operand_enlarges(%x: tensor<64xf32>) -> tensor<2x64xf32> {
  %0 = arith.constant dense<1.0> : tensor<2x64xf32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<2x64xf32> -> tensor<2x64xf32>
  return %1 : tensor<2x64xf32>
}

// CHECK-LABEL: @splat_shift(
// CHECK-NEXT: %[[R:.*]] = postfuse.shift right %arg0 by 31 rounding half_even
// CHECK-NEXT: return %[[R]]
func.func @splat_shift(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<99> : tensor<64xi8>
  %1 = postfuse.shift right %x by %0 rounding half_even
      : tensor<64xi32>, tensor<64xi8>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @implicit_broadcast(
// CHECK-NEXT: %[[R:.*]] = postfuse.binary add %arg0, %arg1
// CHECK-NEXT: return %[[R]]
func.func @implicit_broadcast(
    %x: tensor<4x8xf32>, %y: tensor<8xf32>)
    -> tensor<4x8xf32> {
  %0 = postfuse.broadcast %y : tensor<8xf32> -> tensor<4x8xf32>
  %1 = postfuse.binary add %x, %0
      : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}

// CHECK-LABEL: @one_broadcast_gives_the_shape(
// CHECK-NEXT: %[[Y:.*]] = postfuse.broadcast %arg1
// CHECK-NEXT: binary add %arg0, %[[Y]]
func.func @one_broadcast_gives_the_shape(
    %x: tensor<8xf32>, %y: tensor<8xf32>)
    -> tensor<4x8xf32> {
  %0 = postfuse.broadcast %x : tensor<8xf32> -> tensor<4x8xf32>
  %1 = postfuse.broadcast %y : tensor<8xf32> -> tensor<4x8xf32>
  %2 = postfuse.binary add %0, %1
      : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return %2 : tensor<4x8xf32>
}

// CHECK-LABEL: @broadcast_bias(
// CHECK-NEXT: %[[R:.*]] = postfuse.inner_product %arg0, %arg1 axes "mk,kn->mn" bias(%arg2 : tensor<8xi32>) :
// CHECK-NEXT: return %[[R]]
func.func @broadcast_bias(
    %x: tensor<4x3xi8>, %w: tensor<3x8xi8>, %b: tensor<8xi32>)
    -> tensor<4x8xi32> {
  %0 = postfuse.broadcast %b : tensor<8xi32> -> tensor<4x8xi32>
  %1 = arith.constant dense<0> : tensor<i32>
  %2 = postfuse.inner_product %x, %w axes "mk,kn->mn"
      bias(%0 : tensor<4x8xi32>)
      source_zero_point(%1 : tensor<i32>)
      : tensor<4x3xi8>, tensor<3x8xi8> -> tensor<4x8xi32>
  return %2 : tensor<4x8xi32>
}

// CHECK-LABEL: @negated_condition(
// CHECK-NEXT: %[[R:.*]] = postfuse.select %arg0, %arg2, %arg1
// CHECK-NEXT: return %[[R]]
func.func @negated_condition(
    %c: tensor<64xi1>, %x: tensor<64xf32>, %y: tensor<64xf32>)
    -> tensor<64xf32> {
  %0 = arith.constant dense<true> : tensor<i1>
  %1 = postfuse.binary xor %c, %0 : tensor<64xi1>, tensor<i1> -> tensor<64xi1>
  %2 = postfuse.select %1, %x, %y
      : tensor<64xi1>, tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %2 : tensor<64xf32>
}

// CHECK-LABEL: @inverse_reorders(
// CHECK-NEXT: return %arg0
func.func @inverse_reorders(%x: tensor<4x20xi8>) -> tensor<4x20xi8> {
  %0 = postfuse.reorder %x
      : tensor<4x20xi8> -> tensor<4x20xf32, #postfuse.tag<"aB16b">>
  %1 = postfuse.reorder %0
      : tensor<4x20xf32, #postfuse.tag<"aB16b">> -> tensor<4x20xi8>
  return %1 : tensor<4x20xi8>
}

// CHECK-LABEL: @inverse_shuffles(
// CHECK-NEXT: return %arg0
func.func @inverse_shuffles(%x: tensor<12xf32>) -> tensor<12xf32> {
  %0 = postfuse.shuffle %x axis 0 groups 3 : tensor<12xf32>
  %1 = postfuse.shuffle %0 axis 0 groups 4 : tensor<12xf32>
  return %1 : tensor<12xf32>
}

// CHECK-LABEL: @layout_is_kept(
// CHECK-NEXT: %[[R:.*]] = postfuse.reorder %arg0 : {{.*}}"ba"
// CHECK-NEXT: return %[[R]]
func.func @layout_is_kept(
    %x: tensor<4x20xf32>)
    -> tensor<4x20xf32, #postfuse.tag<"ba">> {
  %0 = arith.constant dense<1.0> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<4x20xf32>, tensor<f32> -> tensor<4x20xf32, #postfuse.tag<"ba">>
  return %1 : tensor<4x20xf32, #postfuse.tag<"ba">>
}

// CHECK-LABEL: @widen_twice(
// CHECK-NEXT: %[[R:.*]] = postfuse.cast %arg0 : tensor<64xui8> -> tensor<64xi32>
// CHECK-NEXT: return %[[R]]
func.func @widen_twice(%x: tensor<64xui8>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xui8> -> tensor<64xi16>
  %1 = postfuse.cast %0 : tensor<64xi16> -> tensor<64xui32>
  %2 = postfuse.bitcast %1 : tensor<64xui32> -> tensor<64xi32>
  return %2 : tensor<64xi32>
}

// CHECK-LABEL: @saturate_twice(
// CHECK-NEXT: %[[R:.*]] = postfuse.reorder %arg0
// CHECK-NEXT: return %[[R]]
func.func @saturate_twice(%x: tensor<64xf32>) -> tensor<64xui8> {
  %0 = postfuse.reorder %x : tensor<64xf32> -> tensor<64xi32>
  %1 = postfuse.reorder %0 : tensor<64xi32> -> tensor<64xui8>
  return %1 : tensor<64xui8>
}

// CHECK-LABEL: @narrow_then_widen(
// CHECK-COUNT-2: postfuse.cast
func.func @narrow_then_widen(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi32> -> tensor<64xi8>
  %1 = postfuse.cast %0 : tensor<64xi8> -> tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @round_then_widen(
// CHECK-COUNT-2: postfuse.reorder
func.func @round_then_widen(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = postfuse.reorder %x : tensor<64xf32> -> tensor<64xbf16>
  %1 = postfuse.reorder %0 : tensor<64xbf16> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @sign_is_lost(
// CHECK-COUNT-2: postfuse.reorder
func.func @sign_is_lost(%x: tensor<64xi8>) -> tensor<64xi8> {
  %0 = postfuse.reorder %x : tensor<64xi8> -> tensor<64xui16>
  %1 = postfuse.reorder %0 : tensor<64xui16> -> tensor<64xi8>
  return %1 : tensor<64xi8>
}

// CHECK-LABEL: @float_saturates_integer_wraps(
// CHECK-COUNT-2: postfuse.cast
func.func @float_saturates_integer_wraps(%x: tensor<64xi16>) -> tensor<64xi8> {
  %0 = postfuse.cast %x : tensor<64xi16> -> tensor<64xf32>
  %1 = postfuse.cast %0 : tensor<64xf32> -> tensor<64xi8>
  return %1 : tensor<64xi8>
}

// CHECK-LABEL: @equal_and_unused_ops(
// CHECK-NEXT: %[[A:.*]] = postfuse.eltwise abs
// CHECK-NEXT: binary add %[[A]], %[[A]]
func.func @equal_and_unused_ops(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = postfuse.eltwise exp %x : tensor<64xf32>
  %1 = postfuse.eltwise abs %x : tensor<64xf32>
  %2 = postfuse.eltwise abs %x : tensor<64xf32>
  %3 = postfuse.binary add %1, %2
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}
