// The algorithms whose results are exact, on floats and on integers.

// RUN: %check_on_each_target

func.func @main() -> (tensor<6xf32>, tensor<6xf32>, tensor<6xf32>,
    tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>,
    tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>,
    tensor<6xf32>, tensor<6xf32>, tensor<4xf32>, tensor<4xf32>, tensor<5xi32>,
    tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi8>,
    tensor<5xi8>, tensor<5xi8>, tensor<2xf32>) {
  %x = arith.constant dense<[-4.0, -2.5, -0.5, 0.5, 1.5, 8.0]> : tensor<6xf32>
  // CHECK: result 0: tensor<6xf32> = [0, 0, 0, 0.5, 1.5, 8]
  %0 = postfuse.eltwise relu %x : tensor<6xf32>
  // CHECK: result 1: tensor<6xf32> = [-1, -0.625, -0.125, 0.5, 1.5, 8]
  %1 = postfuse.eltwise relu %x alpha 0.25 : tensor<6xf32>
  // CHECK: result 2: tensor<6xf32> = [-2.25, -1.5, -0.5, 0, 0.5, 3.75]
  %2 = postfuse.eltwise linear %x alpha 0.5 beta -0.25 : tensor<6xf32>
  // CHECK: result 3: tensor<6xf32> = [-1, -1, -0.5, 0.5, 1.5, 6]
  %3 = postfuse.eltwise clip %x alpha -1.0 beta 6.0 : tensor<6xf32>
  // CHECK: result 4: tensor<6xf32> = [1, 1, 1, 1, 1.5, 8]
  %4 = postfuse.eltwise clip_v2 %x alpha 1.0 beta inf : tensor<6xf32>
  // CHECK: result 5: tensor<6xf32> = [4, 2.5, 0.5, 0.5, 1.5, 8]
  %5 = postfuse.eltwise abs %x : tensor<6xf32>
  // CHECK: result 6: tensor<6xf32> = [16, 6.25, 0.25, 0.25, 2.25, 64]
  %6 = postfuse.eltwise square %x : tensor<6xf32>
  // CHECK: result 7: tensor<6xf32> = [4, 2.5, 0.5, -0.5, -1.5, -8]
  %7 = postfuse.eltwise negate %x : tensor<6xf32>
  // CHECK: result 8: tensor<6xf32> = [0, 0, 0.375, 0.625, 0.875, 1]
  %8 = postfuse.eltwise hardsigmoid %x alpha 0.25 beta 0.5 : tensor<6xf32>
  // CHECK: result 9: tensor<6xf32> = [-1, -1.5625, -0.5, 0.5, 1.5, 8]
  %9 = postfuse.eltwise hardswish %x alpha 0.25 beta 1.25 : tensor<6xf32>
  // CHECK: result 10: tensor<6xf32> = [-4, -2, -0, 0, 2, 8]
  %10 = postfuse.eltwise round %x : tensor<6xf32>
  // CHECK: result 11: tensor<6xf32> = [-4, -3, -1, 1, 2, 8]
  %11 = postfuse.eltwise round_away %x : tensor<6xf32>
  // CHECK: result 12: tensor<6xf32> = [-4, -3, -1, 0, 1, 8]
  %12 = postfuse.eltwise floor %x : tensor<6xf32>
  // CHECK: result 13: tensor<6xf32> = [-4, -2, -0, 1, 2, 8]
  %13 = postfuse.eltwise ceil %x : tensor<6xf32>
  // CHECK: result 14: tensor<6xf32> = [-4, -2, -0, 0, 1, 8]
  %14 = postfuse.eltwise trunc %x : tensor<6xf32>

  // Roots and reciprocals.
  %squares = arith.constant dense<[0.25, 16.0, 0.0, -4.0]> : tensor<4xf32>
  // CHECK: result 15: tensor<4xf32> = [0.5, 4, 0, {{-?}}nan]
  %15 = postfuse.eltwise sqrt %squares : tensor<4xf32>
  // CHECK: result 16: tensor<4xf32> = [4, 0.0625, inf, -0.25]
  %16 = postfuse.eltwise reciprocal %squares : tensor<4xf32>

  // These five are integer operations, so they wrap and lose no bits.
  %n = arith.constant dense<[-2147483648, -3, 0, 65537, 16777217]> : tensor<5xi32>
  // CHECK: result 17: tensor<5xi32> = [0, 0, 0, 65537, 16777217]
  %17 = postfuse.eltwise relu %n : tensor<5xi32>
  // CHECK: result 18: tensor<5xi32> = [-2147483648, 3, 0, 65537, 16777217]
  %18 = postfuse.eltwise abs %n : tensor<5xi32>
  // CHECK: result 19: tensor<5xi32> = [-2147483648, 3, 0, -65537, -16777217]
  %19 = postfuse.eltwise negate %n : tensor<5xi32>
  // CHECK: result 20: tensor<5xi32> = [0, 9, 0, 131073, 33554433]
  %20 = postfuse.eltwise square %n : tensor<5xi32>
  // CHECK: result 21: tensor<5xi32> = [0, 0, 32, 15, 7]
  %21 = postfuse.eltwise leading_zeros %n : tensor<5xi32>

  // Any other goes through f32, rounds to even and saturates.
  %bytes = arith.constant dense<[-128, -3, 1, 5, 100]> : tensor<5xi8>
  // CHECK: result 22: tensor<5xi8> = [-128, -4, 2, 8, 127]
  %22 = postfuse.eltwise linear %bytes alpha 1.5 : tensor<5xi8>
  // CHECK: result 23: tensor<5xi8> = [-64, -2, 1, 5, 100]
  %23 = postfuse.eltwise relu %bytes alpha 0.5 : tensor<5xi8>
  // CHECK: result 24: tensor<5xi8> = [0, 0, 7, 5, 1]
  %24 = postfuse.eltwise leading_zeros %bytes : tensor<5xi8>

  // A narrow float is rounded after each op: 17^2 lies between 288 and 290.
  %narrow = arith.constant dense<[17.0, 3.0]> : tensor<2xbf16>
  %squared = postfuse.eltwise square %narrow : tensor<2xbf16>
  // CHECK: result 25: tensor<2xf32> = [288, 9]
  %25 = postfuse.reorder %squared : tensor<2xbf16> -> tensor<2xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21, %22, %23, %24, %25
      : tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>,
        tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>,
        tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>,
        tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<4xf32>,
        tensor<4xf32>, tensor<5xi32>, tensor<5xi32>, tensor<5xi32>,
        tensor<5xi32>, tensor<5xi32>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>,
        tensor<2xf32>
}
