// The source of version2.pfm, which release 0.1.0 compiled for Vulkan.
func.func @rows(%ids: tensor<?x1xi64>) -> (tensor<?x2xi32>, tensor<?x3xi32>) {
  %table = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi8>
  %w = arith.constant dense<[[1, 0], [0, -1], [3, 4]]> : tensor<3x2xi8>
  %rows = postfuse.gather %table, %ids axis 0
      : tensor<3x2xi8>, tensor<?x1xi64> -> tensor<?x2xi8>
  %wide = postfuse.cast %rows : tensor<?x2xi8> -> tensor<?x2xi32>
  %sums = postfuse.inner_product %rows, %w
      : tensor<?x2xi8>, tensor<3x2xi8> -> tensor<?x3xi32>
  %column = postfuse.iota axis 1 : tensor<1x3xi32>
  %y = postfuse.binary add %sums, %column
      : tensor<?x3xi32>, tensor<1x3xi32> -> tensor<?x3xi32>
  return %wide, %y : tensor<?x2xi32>, tensor<?x3xi32>
}
