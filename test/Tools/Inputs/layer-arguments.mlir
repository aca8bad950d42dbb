// Under layer.mlir they give [[2, 4, 10], [52, -20, 127]].
func.func @main() -> (tensor<2x2xui8>, tensor<3x2xi8>) {
  %x = arith.constant dense<[[1, 2], [200, 100]]> : tensor<2x2xui8>
  %w = arith.constant dense<[[1, 0], [0, -1], [3, 4]]> : tensor<3x2xi8>
  return %x, %w : tensor<2x2xui8>, tensor<3x2xi8>
}
