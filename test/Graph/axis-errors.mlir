// RUN: postfuse-opt %s --split-input-file --verify-diagnostics

func.func @axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected an axis below the rank (1), got 1}}
  %0 = postfuse.scan sum %x axis 1 : tensor<4xf32>
  return
}

// -----

func.func @in_a_chain(%x: tensor<4xf32>) {
  %y = postfuse.chain -> tensor<4xf32> {
    // expected-error @+1 {{expected to stand outside a chain}}
    %0 = postfuse.scan sum %x axis 0 : tensor<4xf32>
    postfuse.yield %0 : tensor<4xf32>
  }
  return
}

// -----

func.func @updates(%x: tensor<4x3xf32>, %i: tensor<2x1xi64>, %u: tensor<2x2xf32>) {
  // expected-error @+1 {{expected the updates to have the shape [?, 3], got [2, 2]}}
  %0 = postfuse.scatter %x, %i, %u axis 0
      : tensor<4x3xf32>, tensor<2x1xi64>, tensor<2x2xf32> -> tensor<4x3xf32>
  return
}

// -----

func.func @one_index_for_all(%x: tensor<4xf32>, %i: tensor<1xi64>, %u: tensor<2xf32>) {
  // expected-error @+1 {{expected the indices to have the shape [2], got [1]}}
  %0 = postfuse.scatter %x, %i, %u axis 0
      : tensor<4xf32>, tensor<1xi64>, tensor<2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @float_indices(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected the indices to hold integers}}
  %0 = postfuse.scatter %x, %x, %x axis 0
      : tensor<4xf32>, tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @too_many(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected at most 4 indices on axis 0, got 5}}
  %0 = postfuse.argsort %x axis 0 : tensor<4xf32> -> tensor<5xi64>
  return
}

// -----

func.func @sorted_values(%x: tensor<4xf32>) {
  // expected-error @+1 {{expected the result to hold 'i64'}}
  %0 = postfuse.argsort %x axis 0 : tensor<4xf32> -> tensor<4xf32>
  return
}
