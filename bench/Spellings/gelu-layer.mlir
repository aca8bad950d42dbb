!x = tensor<96x256xf32>
!w = tensor<768x256xf32>
!y = tensor<96x768xf32>

func.func @plain(%x: !x, %w: !w {postfuse.constant},
                 %bias: tensor<768xf32> {postfuse.constant}) -> !y {
  %sums = postfuse.inner_product %x, %w bias(%bias : tensor<768xf32>) : !x, !w -> !y
  %y = postfuse.eltwise gelu_erf %sums : !y
  return %y : !y
}
