// A quantized layer: an 8-bit inner product, a bias, a shift, a ReLU, and the
// saturation back to 8 bits. It compiles to one kernel.

func.func @main(%x: tensor<128x768xui8>,
                %w: tensor<3072x768xi8> {postfuse.constant},
                %bias: tensor<3072xi32> {postfuse.constant})
    -> tensor<128x3072xi8> {
  %0 = postfuse.inner_product %x, %w
      : tensor<128x768xui8>, tensor<3072x768xi8> -> tensor<128x3072xi32>
  %1 = postfuse.binary add %0, %bias
      : tensor<128x3072xi32>, tensor<3072xi32> -> tensor<128x3072xi32>
  %2 = postfuse.shift right %1 by 12 : tensor<128x3072xi32>
  %3 = postfuse.eltwise relu %2 : tensor<128x3072xi32>
  %4 = postfuse.reorder %3 : tensor<128x3072xi32> -> tensor<128x3072xi8>
  return %4 : tensor<128x3072xi8>
}
