// The source of unversioned.mlirbc and version1.mlirbc.
func.func @main(%x: tensor<?x4xui8>,
    %w: tensor<3x4xi8, #postfuse.tag<"aB2b">> {postfuse.constant},
    %b: tensor<3xi32>) -> tensor<?x3xi1> {
  %y = postfuse.chain -> tensor<?x3xi1> {
    %0 = postfuse.inner_product %x, %w bias(%b : tensor<3xi32>)
        : tensor<?x4xui8>, tensor<3x4xi8, #postfuse.tag<"aB2b">>
        -> tensor<?x3xi32>
    %1 = postfuse.shift right %0 by 3 rounding half_even : tensor<?x3xi32>
    %2 = postfuse.eltwise leading_zeros %1 : tensor<?x3xi32>
    %3 = postfuse.binary ge %2, %b
        : tensor<?x3xi32>, tensor<3xi32> -> tensor<?x3xi1>
    postfuse.yield %3 : tensor<?x3xi1>
  }
  return %y : tensor<?x3xi1>
}
