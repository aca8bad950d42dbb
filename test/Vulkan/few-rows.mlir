// Contractions with up to eight rows.

// RUN: %check_on_each_driver

func.func @main(%x0: tensor<1x300xf16>,
    %w0: tensor<35x300xf16> {postfuse.constant}, %x1: tensor<7x33xf32>,
    %w1: tensor<33x20xbf16>, %x2: tensor<3x301xui8>,
    %w2: tensor<17x301xi8> {postfuse.constant}, %sz2: tensor<3x1xui8>,
    %wz2: tensor<17x1xi8>, %x3: tensor<1x256xf32>,
    %w3: tensor<20x256xi4> {postfuse.constant}, %s3: tensor<20x2xf32>,
    %x4: tensor<2x128xf32>, %w4: tensor<16x128xui4> {postfuse.constant},
    %s4: tensor<16x2xf32>, %z4: tensor<16x2xui4>, %x5: tensor<1x60xf32>,
    %w5: tensor<5x60xi4>, %s5: tensor<5x3xf32>) -> (tensor<1x35xf32>,
    tensor<7x20xf32>, tensor<3x17xi32>, tensor<1x20xf32>, tensor<2x16xf32>,
    tensor<1x5xf32>) {
  // Packed weights.
  %y0 = postfuse.inner_product %x0, %w0 : tensor<1x300xf16>, tensor<35x300xf16>
      -> tensor<1x35xf32>

  // Weights as they come; two tiles of rows.
  %y1 = postfuse.inner_product %x1, %w1 axes "mk,kn->mn" : tensor<7x33xf32>,
      tensor<33x20xbf16> -> tensor<7x20xf32>

  // Dot products of bytes, and sums of both factors.
  %y2 = postfuse.inner_product %x2, %w2 source_zero_point(%sz2
      : tensor<3x1xui8>) weights_zero_point(%wz2 : tensor<17x1xi8>)
      : tensor<3x301xui8>, tensor<17x301xi8> -> tensor<3x17xi32>

  // A scale for each run.
  %y3 = postfuse.inner_product %x3, %w3 weights_scale(%s3 : tensor<20x2xf32>)
      : tensor<1x256xf32>, tensor<20x256xi4> -> tensor<1x20xf32>

  // Zero points too.
  %y4 = postfuse.inner_product %x4, %w4 weights_scale(%s4 : tensor<16x2xf32>)
      weights_zero_point(%z4 : tensor<16x2xui4>) : tensor<2x128xf32>,
      tensor<16x128xui4> -> tensor<2x16xf32>

  // Groups that are shorter than a run.
  %y5 = postfuse.inner_product %x5, %w5 weights_scale(%s5 : tensor<5x3xf32>)
      : tensor<1x60xf32>, tensor<5x60xi4> -> tensor<1x5xf32>
  return %y0, %y1, %y2, %y3, %y4, %y5 : tensor<1x35xf32>, tensor<7x20xf32>,
      tensor<3x17xi32>, tensor<1x20xf32>, tensor<2x16xf32>, tensor<1x5xf32>
}
