func.func @main(%x: tensor<32x256xui8>, %w: tensor<64x256xi8> {postfuse.constant})
    -> tensor<32x64xi8> {
  %0 = postfuse.inner_product %x, %w
      : tensor<32x256xui8>, tensor<64x256xi8> -> tensor<32x64xi32>
  %1 = postfuse.shift right %0 by 15 : tensor<32x64xi32>
  %2 = postfuse.eltwise relu %1 : tensor<32x64xi32>
  %3 = postfuse.reorder %2 : tensor<32x64xi32> -> tensor<32x64xi8>
  return %3 : tensor<32x64xi8>
}
