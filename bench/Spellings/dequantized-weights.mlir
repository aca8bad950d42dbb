// One row by constant bytes that have a scale.

!x = tensor<1x1x768xf32>
!w = tensor<1536x768xi8>
!y = tensor<1x1x1536xf32>

func.func @plain(%x: !x, %w: !w {postfuse.constant}) -> !y {
  %scale = arith.constant dense<0.02> : tensor<f32>
  %y = postfuse.inner_product %x, %w axes "bmk,nk->bmn"
      weights_scale(%scale : tensor<f32>) : !x, !w -> !y
  return %y : !y
}

// As torch-mlir writes a quantized linear layer.
func.func @tosa(%x: !x, %w: !w {postfuse.constant}) -> !y {
  %scale = arith.constant dense<0.02> : tensor<1x1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shape = tosa.const_shape {values = dense<[1, 768, 1536]> : tensor<3xindex>}
      : () -> !tosa.shape<3>
  %floats = tosa.cast %w : (!w) -> tensor<1536x768xf32>
  %scaled = tosa.mul %floats, %scale, %shift
      : (tensor<1536x768xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<1536x768xf32>
  %turned = tosa.transpose %scaled {perms = array<i32: 1, 0>}
      : (tensor<1536x768xf32>) -> tensor<768x1536xf32>
  %weights = tosa.reshape %turned, %shape
      : (tensor<768x1536xf32>, !tosa.shape<3>) -> tensor<1x768x1536xf32>
  %y = tosa.matmul %x, %weights, %zero, %zero
      : (!x, tensor<1x768x1536xf32>, tensor<1xf32>, tensor<1xf32>) -> !y
  return %y : !y
}
