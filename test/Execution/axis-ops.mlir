// Scans, scatters and sorts.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x3xi32>, tensor<2x3xi32>, tensor<4xf32>, tensor<3xui8>,
    tensor<3xf16>, tensor<3xi32>, tensor<3xi32>, tensor<3x2xi4>, tensor<6xi64>,
    tensor<3xi64>, tensor<1x3xi64>, tensor<3xi64>) {
  %x = arith.constant dense<[[1, -2, 3], [4, 5, -6]]> : tensor<2x3xi32>
  // CHECK: result 0: tensor<2x3xi32> = [1, -1, 2, 4, 9, 3]
  %0 = postfuse.scan sum %x axis 1 : tensor<2x3xi32>
  // CHECK: result 1: tensor<2x3xi32> = [4, -10, -18, 4, 5, -6]
  %1 = postfuse.scan product %x axis 0 reverse : tensor<2x3xi32>

  %late = arith.constant dense<[-0.0, 0.0, 0x7FC00000, 9.0]> : tensor<4xf32>
  // CHECK: result 2: tensor<4xf32> = [-0, 0, {{-?}}nan, {{-?}}nan]
  %2 = postfuse.scan max %late axis 0 : tensor<4xf32>
  %bytes = arith.constant dense<[200, 100, 1]> : tensor<3xui8>
  // CHECK: result 3: tensor<3xui8> = [200, 44, 45]
  %3 = postfuse.scan sum %bytes axis 0 : tensor<3xui8>

  // Each total is rounded once, so the ones are not lost.
  %halves = arith.constant dense<[2048.0, 1.0, 1.0]> : tensor<3xf16>
  // CHECK: result 4: tensor<3xf16> = [2048, 2048, 2050]
  %4 = postfuse.scan sum %halves axis 0 : tensor<3xf16>

  %ones = arith.constant dense<1> : tensor<3xi32>
  %places = arith.constant dense<[2, 0, 2]> : tensor<3xi8>
  %tens = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
  // CHECK: result 5: tensor<3xi32> = [20, 1, 30]
  %5 = postfuse.scatter %ones, %places, %tens axis 0
      : tensor<3xi32>, tensor<3xi8>, tensor<3xi32> -> tensor<3xi32>
  // CHECK: result 6: tensor<3xi32> = [21, 1, 41]
  %6 = postfuse.scatter %ones, %places, %tens axis 0 by sum
      : tensor<3xi32>, tensor<3xi8>, tensor<3xi32> -> tensor<3xi32>

  %zeros = arith.constant dense<0> : tensor<3x2xi4>
  %rows = arith.constant dense<[[-1], [1], [3]]> : tensor<3x1xi64>
  %nibbles = arith.constant dense<[[1, 2], [-3, 4], [5, 6]]> : tensor<3x2xi4>
  // CHECK: result 7: tensor<3x2xi4> = [0, 0, -3, 4, 0, 0]
  %7 = postfuse.scatter %zeros, %rows, %nibbles axis 0 drop
      : tensor<3x2xi4>, tensor<3x1xi64>, tensor<3x2xi4> -> tensor<3x2xi4>

  %keys = arith.constant dense<[0.0, 0xFFC00000, -0.0, 7.0, 0xFF800000, 7.0]> : tensor<6xf32>
  // CHECK: result 8: tensor<6xi64> = [4, 0, 2, 3, 5, 1]
  %8 = postfuse.argsort %keys axis 0 : tensor<6xf32> -> tensor<6xi64>
  // CHECK: result 9: tensor<3xi64> = [1, 3, 5]
  %9 = postfuse.argsort %keys axis 0 descending : tensor<6xf32> -> tensor<3xi64>
  // CHECK: result 10: tensor<1x3xi64> = [0, 0, 1]
  %10 = postfuse.argsort %x axis 0 : tensor<2x3xi32> -> tensor<1x3xi64>
  %large = arith.constant dense<[18446744073709551615, 0, 5]> : tensor<3xui64>
  // CHECK: result 11: tensor<3xi64> = [1, 2, 0]
  %11 = postfuse.argsort %large axis 0 : tensor<3xui64> -> tensor<3xi64>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11
      : tensor<2x3xi32>, tensor<2x3xi32>, tensor<4xf32>, tensor<3xui8>,
        tensor<3xf16>, tensor<3xi32>, tensor<3xi32>, tensor<3x2xi4>, tensor<6xi64>,
        tensor<3xi64>, tensor<1x3xi64>, tensor<3xi64>
}
