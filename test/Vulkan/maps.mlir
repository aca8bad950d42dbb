// Maps, on each side of the edges of runs and tiles.

// RUN: %check_on_each_driver

func.func @main(%x0: tensor<4099xf32>, %x1: tensor<f32>, %x2: tensor<0x3xf32>,
    %x3: tensor<2x68x132xf32>, %x4: tensor<67x3x65xi8>, %x5: tensor<70x34xi64>,
    %x6: tensor<23x9xi4>, %x7: tensor<1027xi8>, %x8: tensor<3x19x5xf32>,
    %x9: tensor<5x7xi16>, %x10: tensor<2x116x3x5xi8, #postfuse.tag<"aBcd16b">>)
    -> (tensor<4099xf16>, tensor<bf16>, tensor<0x3xi8>, tensor<2x132x68xf32>,
    tensor<65x3x67xi8>, tensor<34x70xi64>, tensor<9x23xi4>, tensor<1027xi4>,
    tensor<3x19x5xi8, #postfuse.tag<"aBc16b">>,
    tensor<5x7xui8, #postfuse.strides<9, 1>>,
    tensor<2x116x3x5xi8, #postfuse.tag<"aBcd16b">>) {
  // The last run is cut short.
  %y0 = postfuse.reorder %x0 : tensor<4099xf32> -> tensor<4099xf16>

  // No loops at all.
  %y1 = postfuse.reorder %x1 : tensor<f32> -> tensor<bf16>

  // Nothing to do.
  %y2 = postfuse.reorder %x2 : tensor<0x3xf32> -> tensor<0x3xi8>

  // Tiles with 16-byte accesses on both sides.
  %y3 = postfuse.transpose %x3 [0, 2, 1] : tensor<2x68x132xf32>
      -> tensor<2x132x68xf32>

  // Tiles with none.
  %y4 = postfuse.transpose %x4 [2, 1, 0] : tensor<67x3x65xi8>
      -> tensor<65x3x67xi8>

  // Two words for an element.
  %y5 = postfuse.transpose %x5 [1, 0] : tensor<70x34xi64> -> tensor<34x70xi64>

  // Invocations share bytes.
  %y6 = postfuse.transpose %x6 [1, 0] : tensor<23x9xi4> -> tensor<9x23xi4>

  // Whole words of nibbles, then half a byte.
  %y7 = postfuse.reorder %x7 : tensor<1027xi8> -> tensor<1027xi4>

  // Padding, which a guard or a clearing makes zero.
  %y8 = postfuse.reorder %x8 : tensor<3x19x5xf32>
      -> tensor<3x19x5xi8, #postfuse.tag<"aBc16b">>

  // Rows with gaps.
  %y9 = postfuse.reorder %x9 : tensor<5x7xi16>
      -> tensor<5x7xui8, #postfuse.strides<9, 1>>

  // A table.
  %y10 = postfuse.shuffle %x10 axis 1 groups 2
      : tensor<2x116x3x5xi8, #postfuse.tag<"aBcd16b">>
  return %y0, %y1, %y2, %y3, %y4, %y5, %y6, %y7, %y8, %y9, %y10
      : tensor<4099xf16>, tensor<bf16>, tensor<0x3xi8>, tensor<2x132x68xf32>,
      tensor<65x3x67xi8>, tensor<34x70xi64>, tensor<9x23xi4>, tensor<1027xi4>,
      tensor<3x19x5xi8, #postfuse.tag<"aBc16b">>,
      tensor<5x7xui8, #postfuse.strides<9, 1>>,
      tensor<2x116x3x5xi8, #postfuse.tag<"aBcd16b">>
}
