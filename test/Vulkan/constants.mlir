// Ops on constants: folded by the compiler, run once when the module is bound,
// or kept as kernels.

// RUN: %check_on_each_driver
// RUN: %check_on_each_driver --no-fold

!weights = tensor<20x32xi8>

func.func @main(%x: tensor<9x32xi8>, %bound: tensor<32x20xi8> {postfuse.constant})
    -> (tensor<9x20xi32>, tensor<9x20xi32>, tensor<4xf32>) {
  // Weights that are folded to a literal, and then packed.
  %across = postfuse.iota axis 1 : !weights
  %down = postfuse.iota axis 0 : !weights
  %literal = postfuse.binary sub %across, %down : !weights, !weights -> !weights
  %y0 = postfuse.inner_product %x, %literal
      : tensor<9x32xi8>, !weights -> tensor<9x20xi32>

  // Weights that a kernel computes once.
  %transposed = postfuse.transpose %bound [1, 0] : tensor<32x20xi8> -> !weights
  %once = postfuse.binary xor %transposed, %literal : !weights, !weights -> !weights
  %y1 = postfuse.inner_product %x, %once
      : tensor<9x32xi8>, !weights -> tensor<9x20xi32>

  // A result that is a constant.
  %numbers = arith.constant dense<[1.0, 4.0, 6.25, 0.0]> : tensor<4xf32>
  %y2 = postfuse.eltwise sqrt %numbers : tensor<4xf32>
  return %y0, %y1, %y2 : tensor<9x20xi32>, tensor<9x20xi32>, tensor<4xf32>
}
