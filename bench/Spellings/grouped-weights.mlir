!x = tensor<4x1024xf32>
!w = tensor<1024x1024xi8>
!scales = tensor<1024x32xf32>

func.func @plain(%x: !x, %w: !w {postfuse.constant},
                 %scales: !scales {postfuse.constant}) -> !x {
  %y = postfuse.inner_product %x, %w weights_scale(%scales : !scales) : !x, !w -> !x
  return %y : !x
}
