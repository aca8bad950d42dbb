!x = tensor<1x32x28x28xf32>
!w = tensor<64x32x3x3xf32>
!y = tensor<1x64x28x28xf32>

func.func @plain(%x: !x, %w: !w {postfuse.constant}) -> !y {
  %sums = postfuse.convolution %x, %w low [1, 1] high [1, 1] : !x, !w -> !y
  %y = postfuse.eltwise relu %sums : !y
  return %y : !y
}
