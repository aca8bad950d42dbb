!x = tensor<96x512xui8>
!w = tensor<768x512xi8>
!sums = tensor<96x768xi32>
!y = tensor<96x768xi8>

func.func @plain(%x: !x, %w: !w {postfuse.constant}) -> !y {
  %scale = arith.constant dense<0.0078125> : tensor<f32>
  %sums = postfuse.inner_product %x, %w : !x, !w -> !sums
  %active = postfuse.eltwise relu %sums : !sums
  %y = postfuse.reorder %active input_scale(%scale : tensor<f32>) : !sums -> !y
  return %y : !y
}
