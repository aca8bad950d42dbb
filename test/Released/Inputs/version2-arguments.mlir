// The last two indices lie outside the table of version2.mlir.
func.func @main() -> tensor<4x1xi64> {
  %ids = arith.constant dense<[[1], [0], [7], [-2]]> : tensor<4x1xi64>
  return %ids : tensor<4x1xi64>
}
