// Shifts and fixed-point multiplies, in each rounding mode.

// RUN: %check_on_each_target

func.func @main() -> (tensor<8xi32>, tensor<8xi32>, tensor<8xi32>,
    tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>,
    tensor<8xi32>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<2x4xi8>,
    tensor<2x4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<2x4xi8>,
    tensor<2xui64>, tensor<2xui64>, tensor<2xf32>, tensor<2xf32>,
    tensor<6xi32>, tensor<6xi32>, tensor<6xi32>, tensor<6xi32>, tensor<6xi32>,
    tensor<6xi32>) {
  // In quarters: -2.5, -1.75, -1.5, -0.25, 0.5, 1.25, 1.5, and the greatest
  // value, which must not overflow on its way up.
  %x = arith.constant dense<[-10, -7, -6, -1, 2, 5, 6, 2147483647]> : tensor<8xi32>
  // CHECK: result 0: tensor<8xi32> = [-3, -2, -2, -1, 0, 1, 1, 536870911]
  %0 = postfuse.shift right %x by 2 : tensor<8xi32>
  // CHECK: result 1: tensor<8xi32> = [-2, -2, -1, 0, 1, 1, 2, 536870912]
  %1 = postfuse.shift right %x by 2 rounding half_up : tensor<8xi32>
  // CHECK: result 2: tensor<8xi32> = [-3, -2, -2, 0, 1, 1, 2, 536870912]
  %2 = postfuse.shift right %x by 2 rounding half_away : tensor<8xi32>
  // CHECK: result 3: tensor<8xi32> = [-2, -2, -2, 0, 0, 1, 2, 536870912]
  %3 = postfuse.shift right %x by 2 rounding half_even : tensor<8xi32>
  // CHECK: result 4: tensor<8xi32> = [-40, -28, -24, -4, 8, 20, 24, -4]
  %4 = postfuse.shift left %x by 2 : tensor<8xi32>

  // A multiplication by 2^-15 would round the negative values to 0.
  // CHECK: result 5: tensor<8xi32> = [-1, -1, -1, -1, 0, 0, 0, 65535]
  %5 = postfuse.shift right %x by 15 : tensor<8xi32>

  // A shift by 0 gives the value in every mode.
  // CHECK: result 6: tensor<8xi32> = [-10, -7, -6, -1, 2, 5, 6, 2147483647]
  %6 = postfuse.shift right %x by 0 rounding half_up : tensor<8xi32>
  // CHECK: result 7: tensor<8xi32> = [-10, -7, -6, -1, 2, 5, 6, 2147483647]
  %7 = postfuse.shift right %x by 0 rounding half_away : tensor<8xi32>
  // CHECK: result 8: tensor<8xi32> = [-10, -7, -6, -1, 2, 5, 6, 2147483647]
  %8 = postfuse.shift right %x by 0 rounding half_even : tensor<8xi32>

  // logical_right sees these as 255, 128, 250 and 6.
  %bytes = arith.constant dense<[-1, -128, -6, 6]> : tensor<4xi8>
  // CHECK: result 9: tensor<4xi8> = [63, 32, 62, 1]
  %9 = postfuse.shift logical_right %bytes by 2 : tensor<4xi8>
  // CHECK: result 10: tensor<4xi8> = [64, 32, 63, 2]
  %10 = postfuse.shift logical_right %bytes by 2 rounding half_away
      : tensor<4xi8>
  // CHECK: result 11: tensor<4xi8> = [64, 32, 62, 2]
  %11 = postfuse.shift logical_right %bytes by 2 rounding half_even
      : tensor<4xi8>

  // Amounts in a tensor are clamped, here to 0, 1, 2 and 7.
  %rows = arith.constant dense<[[-101], [70]]> : tensor<2x1xi8>
  %amounts = arith.constant dense<[-3, 1, 2, 256]> : tensor<4xi32>
  // CHECK: result 12: tensor<2x4xi8> = [-101, 54, 108, -128, 70, -116, 24, 0]
  %12 = postfuse.shift left %rows by %amounts
      : tensor<2x1xi8>, tensor<4xi32> -> tensor<2x4xi8>
  // CHECK: result 13: tensor<2x4xi8> = [-101, -51, -26, -1, 70, 35, 17, 0]
  %13 = postfuse.shift right %rows by %amounts
      : tensor<2x1xi8>, tensor<4xi32> -> tensor<2x4xi8>
  // CHECK: result 14: tensor<2x4xi8> = [-101, -50, -25, -1, 70, 35, 18, 1]
  %14 = postfuse.shift right %rows by %amounts rounding half_up
      : tensor<2x1xi8>, tensor<4xi32> -> tensor<2x4xi8>
  // CHECK: result 15: tensor<2x4xi8> = [-101, -51, -25, -1, 70, 35, 18, 1]
  %15 = postfuse.shift right %rows by %amounts rounding half_away
      : tensor<2x1xi8>, tensor<4xi32> -> tensor<2x4xi8>
  // CHECK: result 16: tensor<2x4xi8> = [-101, -50, -25, -1, 70, 35, 18, 1]
  %16 = postfuse.shift right %rows by %amounts rounding half_even
      : tensor<2x1xi8>, tensor<4xi32> -> tensor<2x4xi8>

  // The widest values.
  %wide = arith.constant dense<[18446744073709551615, 4611686018427387904]> : tensor<2xui64>
  // CHECK: result 17: tensor<2xui64> = [2, 1]
  %17 = postfuse.shift right %wide by 63 rounding half_up : tensor<2xui64>
  // CHECK: result 18: tensor<2xui64> = [2, 0]
  %18 = postfuse.shift right %wide by 63 rounding half_even : tensor<2xui64>

  // On floats a shift scales.
  %real = arith.constant dense<[-1.0, 3.0]> : tensor<2xf32>
  // CHECK: result 19: tensor<2xf32> = [-0.125, 0.375]
  %19 = postfuse.shift right %real by 3 : tensor<2xf32>
  // CHECK: result 20: tensor<2xf32> = [-8, 24]
  %20 = postfuse.shift left %real by 3 : tensor<2xf32>

  // 2^30 / 2^33 is an eighth, which gives -1.5, -1.375, -0.5, 0.375, 0.5 and
  // 1.375. The two-step modes first round 0.375 and 1.375 up to a tie.
  %sums = arith.constant dense<[-12, -11, -4, 3, 4, 11]> : tensor<6xi32>
  %half = arith.constant dense<1073741824> : tensor<i32>
  %by33 = arith.constant dense<33> : tensor<i8>
  // CHECK: result 21: tensor<6xi32> = [-1, -1, 0, 0, 1, 1]
  %21 = postfuse.fixed_point_multiply %sums by %half shift %by33 rounding single
      : tensor<6xi32>, tensor<i32>, tensor<i8> -> tensor<6xi32>
  // CHECK: result 22: tensor<6xi32> = [-2, -1, -1, 1, 1, 2]
  %22 = postfuse.fixed_point_multiply %sums by %half shift %by33 rounding double
      : tensor<6xi32>, tensor<i32>, tensor<i8> -> tensor<6xi32>
  // CHECK: result 23: tensor<6xi32> = [-2, -1, -1, 1, 1, 2]
  %23 = postfuse.fixed_point_multiply %sums by %half shift %by33 rounding twice
      : tensor<6xi32>, tensor<i32>, tensor<i8> -> tensor<6xi32>

  // Up to a shift of 31 the modes agree. Shifts are clamped to 0..62.
  %shifts = arith.constant dense<[31, 31, -1, 31, 100, 30]> : tensor<6xi8>
  // CHECK: result 24: tensor<6xi32> = [-6, -5, 0, 2, 0, 11]
  %24 = postfuse.fixed_point_multiply %sums by %half shift %shifts rounding
      single : tensor<6xi32>, tensor<i32>, tensor<6xi8> -> tensor<6xi32>
  // CHECK: result 25: tensor<6xi32> = [-6, -5, 0, 2, 0, 11]
  %25 = postfuse.fixed_point_multiply %sums by %half shift %shifts rounding
      double : tensor<6xi32>, tensor<i32>, tensor<6xi8> -> tensor<6xi32>
  // CHECK: result 26: tensor<6xi32> = [-6, -5, 0, 2, 0, 11]
  %26 = postfuse.fixed_point_multiply %sums by %half shift %shifts rounding
      twice : tensor<6xi32>, tensor<i32>, tensor<6xi8> -> tensor<6xi32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26
      : tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>,
        tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>,
        tensor<8xi32>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>,
        tensor<2x4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<2x4xi8>,
        tensor<2x4xi8>, tensor<2xui64>, tensor<2xui64>, tensor<2xf32>,
        tensor<2xf32>, tensor<6xi32>, tensor<6xi32>, tensor<6xi32>,
        tensor<6xi32>, tensor<6xi32>, tensor<6xi32>
}
