// The ops that move elements.

// RUN: %check_on_each_target

func.func @main() -> (tensor<6xi8>, tensor<6xi8>, tensor<2x4x2xf32>,
    tensor<3x2xi32>, tensor<2x2x4xf32>, tensor<3x2x2xi32>, tensor<3xi32>,
    tensor<3x4xi32>, tensor<2x2xi32>, tensor<2x4xi32>, tensor<2x4xi32>,
    tensor<3x3xi4>, tensor<1x3xi4>, tensor<0x3xi32>, tensor<1x3xi32>) {
  %six = arith.constant dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi8>
  %matrix = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %cube = arith.constant dense<[[[0.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]], [[8.0, 9.0], [10.0, 11.0], [12.0, 13.0], [14.0, 15.0]]]> : tensor<2x4x2xf32>
  %nine = arith.constant dense<9> : tensor<i32>

  // Three groups of two are oneDNN's group size 2.
  // CHECK: result 0: tensor<6xi8> = [0, 2, 4, 1, 3, 5]
  %0 = postfuse.shuffle %six axis 0 groups 3 : tensor<6xi8>
  // CHECK: result 1: tensor<6xi8> = [0, 3, 1, 4, 2, 5]
  %1 = postfuse.shuffle %six axis 0 groups 3 inverse : tensor<6xi8>
  // CHECK: result 2: tensor<2x4x2xf32> = [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]
  %2 = postfuse.shuffle %cube axis 1 groups 2 : tensor<2x4x2xf32>

  // CHECK: result 3: tensor<3x2xi32> = [1, 4, 2, 5, 3, 6]
  %3 = postfuse.transpose %matrix [1, 0] : tensor<2x3xi32> -> tensor<3x2xi32>
  // CHECK: result 4: tensor<2x2x4xf32> = [0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15]
  %4 = postfuse.transpose %cube [2, 0, 1]
      : tensor<2x4x2xf32> -> tensor<2x2x4xf32>
  %tall = postfuse.reshape %matrix : tensor<2x3xi32> -> tensor<3x1x2xi32>
  // CHECK: result 5: tensor<3x2x2xi32> = [1, 2, 1, 2, 3, 4, 3, 4, 5, 6, 5, 6]
  %5 = postfuse.broadcast %tall : tensor<3x1x2xi32> -> tensor<3x2x2xi32>
  // CHECK: result 6: tensor<3xi32> = [9, 9, 9]
  %6 = postfuse.broadcast %nine : tensor<i32> -> tensor<3xi32>
  // CHECK: result 7: tensor<3x4xi32> = [9, 9, 9, 9, 1, 2, 3, 9, 4, 5, 6, 9]
  %7 = postfuse.pad %matrix with %nine low [1, 0]
      : tensor<2x3xi32>, tensor<i32> -> tensor<3x4xi32>
  // CHECK: result 8: tensor<2x2xi32> = [4, 6, 1, 3]
  %8 = postfuse.slice %matrix offsets [1, 0] steps [-1, 2]
      : tensor<2x3xi32> -> tensor<2x2xi32>

  // A pad after a post-op is not touched by it, and one before it is.
  %negated = postfuse.eltwise negate %matrix : tensor<2x3xi32>
  %padded = postfuse.pad %negated with %nine low [0, 1]
      : tensor<2x3xi32>, tensor<i32> -> tensor<2x4xi32>
  // CHECK: result 9: tensor<2x4xi32> = [9, -1, -2, -3, 9, -4, -5, -6]
  // CHECK: result 10: tensor<2x4xi32> = [81, 1, 4, 9, 81, 16, 25, 36]
  %10 = postfuse.eltwise square %padded : tensor<2x4xi32>

  // 4-bit elements, in rows that start in the middle of a byte.
  %nibbles = arith.constant dense<[[-8, -1, 0], [1, 2, 3], [4, 5, 7]]> : tensor<3x3xi4>
  // CHECK: result 11: tensor<3x3xi4> = [-8, 1, 4, -1, 2, 5, 0, 3, 7]
  %11 = postfuse.transpose %nibbles [1, 0] : tensor<3x3xi4> -> tensor<3x3xi4>
  // CHECK: result 12: tensor<1x3xi4> = [1, 2, 3]
  %12 = postfuse.slice %nibbles offsets [1, 0] steps [1, 1]
      : tensor<3x3xi4> -> tensor<1x3xi4>

  // Nothing at all.
  %none = postfuse.slice %matrix offsets [0, 0] steps [1, 1]
      : tensor<2x3xi32> -> tensor<0x3xi32>
  // CHECK: result 13: tensor<0x3xi32> = []
  // CHECK: result 14: tensor<1x3xi32> = [9, 9, 9]
  %14 = postfuse.pad %none with %nine low [0, 0]
      : tensor<0x3xi32>, tensor<i32> -> tensor<1x3xi32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %padded, %10, %11, %12, %none, %14
      : tensor<6xi8>, tensor<6xi8>, tensor<2x4x2xf32>, tensor<3x2xi32>,
        tensor<2x2x4xf32>, tensor<3x2x2xi32>, tensor<3xi32>, tensor<3x4xi32>,
        tensor<2x2xi32>, tensor<2x4xi32>, tensor<2x4xi32>, tensor<3x3xi4>,
        tensor<1x3xi4>, tensor<0x3xi32>, tensor<1x3xi32>
}
