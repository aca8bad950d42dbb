// gather, iota and concat.

// RUN: %check_on_each_target

func.func @main() -> (tensor<3x2xi8>, tensor<3x2xi8>, tensor<3x4xi8>,
    tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x3xi64>, tensor<10xi4>,
    tensor<3x5xi8>, tensor<4x2xi8>) {
  %table = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi8>
  %none = arith.constant dense<> : tensor<0x2xi8>

  // Whole rows. An index outside the axis takes its nearer end.
  %rows = arith.constant dense<[[1], [-4], [4294967296]]> : tensor<3x1xi64>
  // CHECK: result 0: tensor<3x2xi8> = [3, 4, 1, 2, 5, 6]
  %0 = postfuse.gather %table, %rows axis 0
      : tensor<3x2xi8>, tensor<3x1xi64> -> tensor<3x2xi8>

  %each = arith.constant dense<[[1, 0], [0, 0], [1, 1]]> : tensor<3x2xi32>
  // CHECK: result 1: tensor<3x2xi8> = [2, 1, 3, 3, 6, 6]
  %1 = postfuse.gather %table, %each axis 1
      : tensor<3x2xi8>, tensor<3x2xi32> -> tensor<3x2xi8>

  // An unsigned index is never negative.
  %columns = arith.constant dense<[[255, 0, 1, 0]]> : tensor<1x4xui8>
  // CHECK: result 2: tensor<3x4xi8> = [2, 1, 2, 1, 4, 3, 4, 3, 6, 5, 6, 5]
  %2 = postfuse.gather %table, %columns axis 1
      : tensor<3x2xi8>, tensor<1x4xui8> -> tensor<3x4xi8>

  // The data repeats too.
  %line = arith.constant dense<[[7, 8, 9]]> : tensor<1x3xi8>
  %picks = arith.constant dense<[[2, 0], [1, 1]]> : tensor<2x2xi4>
  // CHECK: result 3: tensor<2x2xi8> = [9, 7, 8, 8]
  %3 = postfuse.gather %line, %picks axis 1
      : tensor<1x3xi8>, tensor<2x2xi4> -> tensor<2x2xi8>
  // CHECK: result 4: tensor<2x2xi8> = [0, 0, 0, 0]
  %4 = postfuse.gather %none, %picks axis 0
      : tensor<0x2xi8>, tensor<2x2xi4> -> tensor<2x2xi8>

  // CHECK: result 5: tensor<2x3xi64> = [0, 0, 0, 1, 1, 1]
  %5 = postfuse.iota axis 0 : tensor<2x3xi64>
  // CHECK: result 6: tensor<10xi4> = [0, 1, 2, 3, 4, 5, 6, 7, -8, -7]
  %6 = postfuse.iota axis 0 : tensor<10xi4>

  %column = arith.constant dense<[[-1], [-2], [-3]]> : tensor<3x1xi8>
  // CHECK: result 7: tensor<3x5xi8> = [1, 2, -1, 1, 2, 3, 4, -2, 3, 4, 5, 6, -3, 5, 6]
  %7 = postfuse.concat %table, %column, %table axis 1
      : tensor<3x2xi8>, tensor<3x1xi8>, tensor<3x2xi8> -> tensor<3x5xi8>
  // CHECK: result 8: tensor<4x2xi8> = [9, 7, 8, 8, 0, 0, 0, 0]
  %8 = postfuse.concat %3, %none, %4 axis 0
      : tensor<2x2xi8>, tensor<0x2xi8>, tensor<2x2xi8> -> tensor<4x2xi8>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<3x2xi8>, tensor<3x2xi8>,
      tensor<3x4xi8>, tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x3xi64>,
      tensor<10xi4>, tensor<3x5xi8>, tensor<4x2xi8>
}
