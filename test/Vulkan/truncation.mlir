// NVIDIA's driver gets %flag wrong unless the truncation is hidden from it.

// RUN: %check_on_each_driver
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower --postfuse-to-spirv \
// RUN:   | FileCheck %s

// CHECK: %[[LOW:[0-9]+]] = spirv.SConvert {{.*}} : i64 to i32
// CHECK-NEXT: spirv.BitwiseOr %[[LOW]],

!long = tensor<ui64>

func.func @main(%x: !long) -> (!long, !long, tensor<f16>) {
  %zeros = postfuse.eltwise leading_zeros %x : !long
  %rounded = postfuse.eltwise round_away %zeros : !long
  %high = postfuse.shift right %zeros by 59 rounding half_even : !long
  %bit = postfuse.cast %high : !long -> tensor<i1>
  %flag = postfuse.cast %bit : tensor<i1> -> tensor<f16>
  return %zeros, %rounded, %flag : !long, !long, tensor<f16>
}
