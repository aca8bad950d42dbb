// The shifted sums are [[6491, -4024, 53], [43, -10, 14], [115, 5, 4]].
func.func @main() -> (tensor<3x4xui8>, tensor<3x4xi8>, tensor<3xi32>) {
  %x = arith.constant dense<[[255, 200, 100, 7], [1, 2, 3, 4], [0, 9, 0, 0]]>
      : tensor<3x4xui8>
  %w = arith.constant dense<[[127, 100, -5, 3], [-128, 1, 2, 3], [1, 0, 0, 20]]>
      : tensor<3x4xi8>
  %b = arith.constant dense<[20, 30, 28]> : tensor<3xi32>
  return %x, %w, %b : tensor<3x4xui8>, tensor<3x4xi8>, tensor<3xi32>
}
