// Bytes with a zero point, by signed bytes.

!x = tensor<96x512xi8>
!w = tensor<512x768xi8>
!y = tensor<96x768xi64>

func.func @plain(%x: tensor<96x512xui8>, %zero: tensor<i32>,
                 %w: !w {postfuse.constant}) -> !y {
  %sums = postfuse.inner_product %x, %w axes "mk,kn->mn"
      source_zero_point(%zero : tensor<i32>)
      : tensor<96x512xui8>, !w -> tensor<96x768xi32>
  %y = postfuse.cast %sums : tensor<96x768xi32> -> !y
  return %y : !y
}

// As IREE imports ONNX's MatMulInteger.
func.func @i64_sums(%x: !x, %zero: tensor<i32>, %w: !w {postfuse.constant}) -> !y {
  %empty = tensor.empty() : tensor<96x512xi32>
  %zeros = linalg.broadcast ins(%zero : tensor<i32>)
      outs(%empty : tensor<96x512xi32>) dimensions = [0, 1]
  %wide = arith.extui %x : !x to tensor<96x512xi32>
  %source = arith.subi %wide, %zeros : tensor<96x512xi32>
  %weights = arith.extsi %w : !w to tensor<512x768xi32>
  %start = arith.constant dense<0> : !y
  %y = linalg.matmul ins(%source, %weights : tensor<96x512xi32>, tensor<512x768xi32>)
      outs(%start : !y) -> !y
  return %y : !y
}
