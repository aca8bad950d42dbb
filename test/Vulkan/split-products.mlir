// Products with few results and a long depth, which workgroups share. Their
// post-ops run once, on the whole sums.

// RUN: %check_on_each_driver

func.func @main(%x0: tensor<2x4201xi8>, %w0: tensor<17x4201xi8>,
    %z0: tensor<17x1xi8>, %x1: tensor<9x601xui8>, %w1: tensor<35x601xui8>,
    %sz1: tensor<9x1xui8>, %wz1: tensor<35x1xui8>, %x2: tensor<33x300xf16>,
    %w2: tensor<10x300xf16>, %b2: tensor<10xf32>) -> (tensor<2x17xi32>,
    tensor<9x35xi32>, tensor<33x10xf32, #postfuse.tag<"ba">>) {
  // Few rows, with the sums of the source.
  %y0 = postfuse.inner_product %x0, %w0 weights_zero_point(%z0 : tensor<17x1xi8>)
      : tensor<2x4201xi8>, tensor<17x4201xi8> -> tensor<2x17xi32>

  // Each part undoes its own flipped sign bits, and saves three sums.
  %y1 = postfuse.inner_product %x1, %w1 source_zero_point(%sz1 : tensor<9x1xui8>)
      weights_zero_point(%wz1 : tensor<35x1xui8>)
      : tensor<9x601xui8>, tensor<35x601xui8> -> tensor<9x35xi32>

  // Floats, stored by columns.
  %sum = postfuse.inner_product %x2, %w2 bias(%b2 : tensor<10xf32>)
      : tensor<33x300xf16>, tensor<10x300xf16> -> tensor<33x10xf32>
  %positive = postfuse.eltwise relu %sum : tensor<33x10xf32>
  %y2 = postfuse.reorder %positive
      : tensor<33x10xf32> -> tensor<33x10xf32, #postfuse.tag<"ba">>
  return %y0, %y1, %y2 : tensor<2x17xi32>, tensor<9x35xi32>,
      tensor<33x10xf32, #postfuse.tag<"ba">>
}
