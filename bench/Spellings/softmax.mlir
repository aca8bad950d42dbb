!x = tensor<256x512xf32>
!row = tensor<256x1xf32>

func.func @plain(%x: !x) -> !x {
  %most = postfuse.reduce max %x axes [1] : !x -> !row
  %shifted = postfuse.binary sub %x, %most : !x, !row -> !x
  %powers = postfuse.eltwise exp %shifted : !x
  %sum = postfuse.reduce sum %powers axes [1] : !x -> !row
  %y = postfuse.binary div %powers, %sum : !x, !row -> !x
  return %y : !x
}
