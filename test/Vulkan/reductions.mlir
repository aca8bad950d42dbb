// Reductions along rows and along columns, of each kind.

// RUN: %check_on_each_driver

func.func @main(%x0: tensor<3x5003xi32>, %x1: tensor<5x100xf32>,
    %x2: tensor<300x36xf32>, %x3: tensor<70x5xf32>, %x4: tensor<2x200xi64>,
    %x5: tensor<9x4x11x6xi64>, %x6: tensor<3x40xi32>, %x7: tensor<3x0xi32>,
    %w8: tensor<2x1x37x4x19xf32>, %s8: tensor<4x19xf32>) -> (tensor<3x1xi32>,
    tensor<5x1xf32>, tensor<1x36xf32>, tensor<70x1xf32>, tensor<2x1xi64>,
    tensor<1x4x1x6xi64>, tensor<3x1xi32>, tensor<3x1xi32>,
    tensor<2x1x37x4x19xi8, #postfuse.tag<"abcdE8e">>, tensor<2x1x4x19xf32>) {
  // Several subgroups and several steps for a row.
  %y0 = postfuse.reduce sum %x0 axes [1] : tensor<3x5003xi32> -> tensor<3x1xi32>

  // Floats are compared as integer keys.
  %y1 = postfuse.reduce max %x1 axes [1] : tensor<5x100xf32> -> tensor<5x1xf32>

  // The same in a tree.
  %y2 = postfuse.reduce min %x2 axes [0] : tensor<300x36xf32>
      -> tensor<1x36xf32>

  // Rows too short for a workgroup each.
  %y3 = postfuse.reduce sum %x3 axes [1] : tensor<70x5xf32> -> tensor<70x1xf32>

  // Two words for a partial result, by subgroups.
  %y4 = postfuse.reduce min %x4 axes [1] : tensor<2x200xi64> -> tensor<2x1xi64>

  // And in a tree, over axes that are not neighbours.
  %y5 = postfuse.reduce sum %x5 axes [0, 2] : tensor<9x4x11x6xi64>
      -> tensor<1x4x1x6xi64>

  // A product wraps.
  %y6 = postfuse.reduce product %x6 axes [1] : tensor<3x40xi32>
      -> tensor<3x1xi32>

  // No elements give the identity.
  %y7 = postfuse.reduce max %x7 axes [1] : tensor<3x0xi32> -> tensor<3x1xi32>

  // Stores in the pass of the sum, and padding to clear.
  %y8:2 = postfuse.quantize_weights %w8 scale(%s8 : tensor<4x19xf32>) axes [2]
      rnn : tensor<2x1x37x4x19xf32>
      -> tensor<2x1x37x4x19xi8, #postfuse.tag<"abcdE8e">>, tensor<2x1x4x19xf32>
  return %y0, %y1, %y2, %y3, %y4, %y5, %y6, %y7, %y8#0, %y8#1 : tensor<3x1xi32>,
      tensor<5x1xf32>, tensor<1x36xf32>, tensor<70x1xf32>, tensor<2x1xi64>,
      tensor<1x4x1x6xi64>, tensor<3x1xi32>, tensor<3x1xi32>,
      tensor<2x1x37x4x19xi8, #postfuse.tag<"abcdE8e">>, tensor<2x1x4x19xf32>
}
