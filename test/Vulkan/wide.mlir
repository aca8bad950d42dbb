// Each generator with 64-bit offsets, on small tensors.

// RUN: %check_wide_on_each_driver

func.func @main(%x0: tensor<2x20x3xi4, #postfuse.tag<"aBc16b">>,
    %x1: tensor<67x9xi16>, %x2: tensor<7x3xf32>, %i2: tensor<5x1xi32>,
    %x3: tensor<3x301xi32>, %x4: tensor<70x5xi32>, %x5: tensor<1x301xi8>,
    %w5: tensor<17x301xi8>, %x6: tensor<35x70xui8>, %w6: tensor<33x70xi8>)
    -> (tensor<2x20x3xi4, #postfuse.tag<"aBc16b">>, tensor<9x67xi16>,
    tensor<5x3xf32>, tensor<3x1xi32>, tensor<1x5xi32>, tensor<1x17xi32>,
    tensor<35x33xi32>) {
  // map, with a table, padding and shared bytes.
  %y0 = postfuse.shuffle %x0 axis 1 groups 2
      : tensor<2x20x3xi4, #postfuse.tag<"aBc16b">>

  // transpose.
  %y1 = postfuse.transpose %x1 [1, 0] : tensor<67x9xi16> -> tensor<9x67xi16>

  // map, with an index that is clamped.
  %y2 = postfuse.gather %x2, %i2 axis 0
      : tensor<7x3xf32>, tensor<5x1xi32> -> tensor<5x3xf32>

  // reduce_rows and reduce_columns.
  %y3 = postfuse.reduce sum %x3 axes [1] : tensor<3x301xi32> -> tensor<3x1xi32>
  %y4 = postfuse.reduce max %x4 axes [0] : tensor<70x5xi32> -> tensor<1x5xi32>

  // few_rows.
  %y5 = postfuse.inner_product %x5, %w5 : tensor<1x301xi8>, tensor<17x301xi8>
      -> tensor<1x17xi32>

  // matrix where the driver has the units, and tiled elsewhere.
  %y6 = postfuse.inner_product %x6, %w6 : tensor<35x70xui8>, tensor<33x70xi8>
      -> tensor<35x33xi32>
  return %y0, %y1, %y2, %y3, %y4, %y5, %y6
      : tensor<2x20x3xi4, #postfuse.tag<"aBc16b">>, tensor<9x67xi16>,
      tensor<5x3xf32>, tensor<3x1xi32>, tensor<1x5xi32>, tensor<1x17xi32>,
      tensor<35x33xi32>
}
