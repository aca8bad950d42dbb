// Sorts that keep few places, and scatters that combine long lines of updates.

// RUN: %check_on_each_driver
// RUN: rm -rf %t && postfuse-translate %s --to-spirv -o %t
// RUN: ls %t | grep select
// RUN: ls %t | grep scatter_sum_by_owners

func.func @main(%logits: tensor<2x20011xf32>, %bytes: tensor<9001xi8>,
    %wide: tensor<4x5x3xi64>, %sums: tensor<2x300xf32>, %at: tensor<2x1500xi8>,
    %updates: tensor<2x1500xf32>, %least: tensor<70xi64>, %terms: tensor<9001xi64>)
    -> (tensor<2x50xi64>, tensor<511xi64>, tensor<7xi64>, tensor<4x5x3xi64>,
    tensor<2x300xf32>, tensor<70xi64>) {
  // Several parts, the last of which is short.
  %0 = postfuse.argsort %logits axis 1 descending
      : tensor<2x20011xf32> -> tensor<2x50xi64>
  // Of the many equal elements, the first come first.
  %1 = postfuse.argsort %bytes axis 0 : tensor<9001xi8> -> tensor<511xi64>
  // Each element beats all before it.
  %rising = postfuse.iota axis 0 : tensor<9001xi64>
  %scattered = postfuse.binary min %rising, %terms
      : tensor<9001xi64>, tensor<9001xi64> -> tensor<9001xi64>
  %keys = postfuse.binary max %rising, %scattered
      : tensor<9001xi64>, tensor<9001xi64> -> tensor<9001xi64>
  %2 = postfuse.argsort %keys axis 0 descending
      : tensor<9001xi64> -> tensor<7xi64>
  %3 = postfuse.argsort %wide axis 1 : tensor<4x5x3xi64> -> tensor<4x5x3xi64>
  // No update aims at the second tile of elements.
  %4 = postfuse.scatter %sums, %at, %updates axis 1 by sum drop
      : tensor<2x300xf32>, tensor<2x1500xi8>, tensor<2x1500xf32>
      -> tensor<2x300xf32>
  %5 = postfuse.scatter %least, %bytes, %terms axis 0 by min drop
      : tensor<70xi64>, tensor<9001xi8>, tensor<9001xi64> -> tensor<70xi64>
  return %0, %1, %2, %3, %4, %5 : tensor<2x50xi64>, tensor<511xi64>,
      tensor<7xi64>, tensor<4x5x3xi64>, tensor<2x300xf32>, tensor<70xi64>
}
