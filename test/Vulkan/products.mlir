// Contractions in tiles: on matrix units where the driver has them.

// RUN: %check_on_each_driver --entry=floats
// RUN: %check_on_each_driver --entry=integers

func.func @floats(%x0: tensor<70x77xf16>,
    %w0: tensor<35x77xf16> {postfuse.constant}, %x1: tensor<48x40xf16>,
    %w1: tensor<48x72xf16>, %x2: tensor<33x40xf8E4M3FN>,
    %w2: tensor<36x40xf16> {postfuse.constant}, %x3: tensor<20x96xf32>,
    %w3: tensor<18x96xui4> {postfuse.constant}, %s3: tensor<18x3xf32>,
    %z3: tensor<18x3xui4>, %x4: tensor<9x0xf32>,
    %w4: tensor<5x0xf32> {postfuse.constant}) -> (tensor<70x35xf32>,
    tensor<40x72xf32>, tensor<33x36xf32, #postfuse.tag<"ba">>,
    tensor<20x18xf32>, tensor<9x5xf32>) {
  // Packed weights, and tails on all sides.
  %y0 = postfuse.inner_product %x0, %w0 : tensor<70x77xf16>, tensor<35x77xf16>
      -> tensor<70x35xf32>

  // Both factors lie across the depth.
  %y1 = postfuse.inner_product %x1, %w1 axes "km,kn->mn" : tensor<48x40xf16>,
      tensor<48x72xf16> -> tensor<40x72xf32>

  // Converted on the way to shared memory; stored by columns.
  %y2 = postfuse.inner_product %x2, %w2 : tensor<33x40xf8E4M3FN>,
      tensor<36x40xf16> -> tensor<33x36xf32, #postfuse.tag<"ba">>

  // Dequantized by groups.
  %y3 = postfuse.inner_product %x3, %w3 weights_scale(%s3 : tensor<18x3xf32>)
      weights_zero_point(%z3 : tensor<18x3xui4>) : tensor<20x96xf32>,
      tensor<18x96xui4> -> tensor<20x18xf32>

  // No depth.
  %y4 = postfuse.inner_product %x4, %w4 : tensor<9x0xf32>, tensor<5x0xf32>
      -> tensor<9x5xf32>
  return %y0, %y1, %y2, %y3, %y4 : tensor<70x35xf32>, tensor<40x72xf32>,
      tensor<33x36xf32, #postfuse.tag<"ba">>, tensor<20x18xf32>, tensor<9x5xf32>
}

func.func @integers(%x0: tensor<35x70xui8>,
    %w0: tensor<33x70xui8> {postfuse.constant}, %x1: tensor<33x50xui8>,
    %w1: tensor<50x40xi8>, %sz1: tensor<33x1xui8>, %wz1: tensor<1x40xi8>,
    %x2: tensor<17x45xi8>, %w2: tensor<19x45xi4> {postfuse.constant},
    %x3: tensor<10x21xi32>, %w3: tensor<9x21xi16> {postfuse.constant})
    -> (tensor<35x33xi32>, tensor<33x40xi32>, tensor<17x19xi32>,
    tensor<10x9xi32>) {
  // Both sign bits are flipped.
  %y0 = postfuse.inner_product %x0, %w0 : tensor<35x70xui8>, tensor<33x70xui8>
      -> tensor<35x33xi32>

  // Sums of both factors.
  %y1 = postfuse.inner_product %x1, %w1 axes "mk,kn->mn" source_zero_point(%sz1
      : tensor<33x1xui8>) weights_zero_point(%wz1 : tensor<1x40xi8>)
      : tensor<33x50xui8>, tensor<50x40xi8> -> tensor<33x40xi32>

  // Widened to bytes.
  %y2 = postfuse.inner_product %x2, %w2 : tensor<17x45xi8>, tensor<19x45xi4>
      -> tensor<17x19xi32>

  // Too wide for matrix units.
  %y3 = postfuse.inner_product %x3, %w3 : tensor<10x21xi32>, tensor<9x21xi16>
      -> tensor<10x9xi32>
  return %y0, %y1, %y2, %y3 : tensor<35x33xi32>, tensor<33x40xi32>,
      tensor<17x19xi32>, tensor<10x9xi32>
}
