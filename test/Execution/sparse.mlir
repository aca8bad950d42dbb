// Constants that list only their elements that are not zero.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x3xf32>, tensor<4xi4>, tensor<3xi1>, tensor<2x2xui8>,
                      tensor<2xi32>) {
  // CHECK: result 0: tensor<2x3xf32> = [0, 0, 1.5, -2, 0, 0]
  %0 = arith.constant sparse<[[1, 0], [0, 2]], [-2.0, 1.5]> : tensor<2x3xf32>
  // Of two values for one index, the first counts.
  // CHECK: result 1: tensor<4xi4> = [0, -3, 0, 7]
  %1 = arith.constant sparse<[[1], [3], [1]], [-3, 7, 5]> : tensor<4xi4>
  // CHECK: result 2: tensor<3xi1> = [1, 0, 1]
  %2 = arith.constant sparse<[[0], [2]], true> : tensor<3xi1>
  // CHECK: result 3: tensor<2x2xui8> = [0, 0, 0, 200]
  %3 = arith.constant sparse<1, 200> : tensor<2x2xui8>
  // CHECK: result 4: tensor<2xi32> = [0, 0]
  %4 = arith.constant sparse<> : tensor<2xi32>
  return %0, %1, %2, %3, %4 : tensor<2x3xf32>, tensor<4xi4>, tensor<3xi1>,
                              tensor<2x2xui8>, tensor<2xi32>
}
