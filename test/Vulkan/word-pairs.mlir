// 64-bit integers are pairs of words: the device's own serve only as addresses.

// RUN: %check_on_each_driver --entry=truncation
// RUN: %check_on_each_driver --entry=conversions --no-fold
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower --postfuse-to-spirv \
// RUN:   | FileCheck %s --implicit-check-not='Convert {{.*}} : i64' \
// RUN:     --implicit-check-not='spirv.{{(Shift|Bitwise|.Div|Select|.Less).*i64}}'

// CHECK: spirv.func @ShiftRightLogical(%{{.*}}: vector<2xi32>

!long = tensor<ui64>

// With integers of its own, NVIDIA's driver 580 gets %flag wrong.
func.func @truncation(%x: !long) -> (!long, !long, tensor<f16>) {
  %zeros = postfuse.eltwise leading_zeros %x : !long
  %rounded = postfuse.eltwise round_away %zeros : !long
  %high = postfuse.shift right %zeros by 59 rounding half_even : !long
  %bit = postfuse.cast %high : !long -> tensor<i1>
  %flag = postfuse.cast %bit : tensor<i1> -> tensor<f16>
  return %zeros, %rounded, %flag : !long, !long, tensor<f16>
}

!column = tensor<7x1xi64>
!table = tensor<7x64xi64>
!floats = tensor<7x64xf32>

// Numbers at and beside ties of f32, at every magnitude. Some differ from a tie
// only in their last bit.
func.func @conversions() -> (tensor<7x64xi32>, !table) {
  %numbers = arith.constant dense<[[0x4000004000000000], [0x4000004000000001],
      [0x400000BFFFFFFFFF], [0x400000C000000000], [-4611686293305294849],
      [0x7FFFFFFFFFFFFFFF], [-9223372036854775808]]> : !column
  %amounts = postfuse.iota axis 1 : tensor<1x64xi64>
  %zeros = postfuse.binary sub %amounts, %amounts
      : tensor<1x64xi64>, tensor<1x64xi64> -> tensor<1x64xi64>
  %whole = postfuse.binary add %numbers, %zeros
      : !column, tensor<1x64xi64> -> !table
  %shifted = postfuse.shift right %whole by %amounts : !table, tensor<1x64xi64>
  %floats = postfuse.cast %shifted : !table -> !floats
  %bits = postfuse.bitcast %floats : !floats -> tensor<7x64xi32>
  %back = postfuse.cast %floats : !floats -> !table
  return %bits, %back : tensor<7x64xi32>, !table
}
