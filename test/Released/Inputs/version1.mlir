// The source of version1.pfm.
func.func @layer(%x: tensor<?x2xui8>, %w: tensor<3x2xi8> {postfuse.constant})
    -> tensor<?x3xi8> {
  %bias = arith.constant dense<[10, 20, 30]> : tensor<3xi32>
  %0 = postfuse.inner_product %x, %w
      : tensor<?x2xui8>, tensor<3x2xi8> -> tensor<?x3xi32>
  %1 = postfuse.binary add %0, %bias
      : tensor<?x3xi32>, tensor<3xi32> -> tensor<?x3xi32>
  %2 = postfuse.shift right %1 by 2 : tensor<?x3xi32>
  %3 = postfuse.reorder %2 : tensor<?x3xi32> -> tensor<?x3xi8>
  return %3 : tensor<?x3xi8>
}
