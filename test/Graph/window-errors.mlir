// RUN: postfuse-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<1x2x3xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{expected an extent of at least 4 on axis 2, for a window that spans 5 with the padding 1 and 0, got 3}}
  %0 = postfuse.convolution %x, %w dilations [2] low [1]
      : tensor<1x2x3xf32>, tensor<4x2x3xf32> -> tensor<1x4x1xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x1xf32>, %w: tensor<2x4x3xf32>) {
  // expected-error @+1 {{expected an extent of at least 2 on axis 2, for a window that spans 3 with the padding 2 and 2, got 1}}
  %0 = postfuse.convolution %x, %w transposed strides [2] low [2] high [2]
      : tensor<1x2x1xf32>, tensor<2x4x3xf32> -> tensor<1x4x1xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{expected the result to have the shape [1, 4, 3], got [1, 4, 4]}}
  %0 = postfuse.convolution %x, %w strides [2]
      : tensor<1x2x8xf32>, tensor<4x2x3xf32> -> tensor<1x4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x6x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{expected groups to divide 6 channels, got 4}}
  %0 = postfuse.convolution %x, %w groups 4
      : tensor<1x6x8xf32>, tensor<4x2x3xf32> -> tensor<1x4x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x6x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{expected the weights to have 3 input channels on axis 1, got the shape [4, 2, 3]}}
  %0 = postfuse.convolution %x, %w groups 2
      : tensor<1x6x8xf32>, tensor<4x2x3xf32> -> tensor<1x4x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x?x8xf32>, %w: tensor<4x2x3xf32>) {
  // expected-error @+1 {{expected static channels where there are groups}}
  %0 = postfuse.convolution %x, %w groups 2
      : tensor<1x?x8xf32>, tensor<4x2x3xf32> -> tensor<1x4x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xf32>, %w: tensor<4x2x?xf32>) {
  // expected-error @+1 {{with static spatial extents, got [4, 2, ?]}}
  %0 = postfuse.convolution %x, %w
      : tensor<1x2x8xf32>, tensor<4x2x?xf32> -> tensor<1x4x?xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xf32>, %w: tensor<4x2x3xf32>, %b: tensor<6xf32>) {
  // expected-error @+1 {{expected the bias to have the shape [4], got [6]}}
  %0 = postfuse.convolution %x, %w bias(%b : tensor<6xf32>)
      : tensor<1x2x8xf32>, tensor<4x2x3xf32> -> tensor<1x4x6xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xi8>, %w: tensor<4x2x3xi8>, %z: tensor<i32>) {
  // expected-error @+1 {{expected source_zero_point to hold 'i8', got 'i32'}}
  %0 = postfuse.convolution %x, %w low [1] source_zero_point(%z : tensor<i32>)
      : tensor<1x2x8xi8>, tensor<4x2x3xi8> -> tensor<1x4x7xi32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8x8xf32>) {
  // expected-error @+1 {{expected strides for each of 2 axes, got [2]}}
  %0 = postfuse.pool max %x sizes [2, 2] strides [2]
      : tensor<1x2x8x8xf32> -> tensor<1x2x4x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{expected strides from 1 to 268435456, got 0}}
  %0 = postfuse.pool max %x sizes [2] strides [0]
      : tensor<1x2x8xf32> -> tensor<1x2x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{expected low from 0 to 268435456, got -1}}
  %0 = postfuse.pool max %x sizes [2] low [-1]
      : tensor<1x2x8xf32> -> tensor<1x2x6xf32>
  return
}

// -----

func.func @f(%x: tensor<8x8xf32>) {
  // expected-error @+1 {{expected a batch, channels and 1 to 3 spatial axes, got rank 2}}
  %0 = postfuse.pool sum %x sizes [2] : tensor<8x8xf32> -> tensor<8x7xf32>
  return
}

// -----

func.func @f(%x: tensor<1x2x8xf32>) {
  // expected-error @+1 {{expected count_padding only on an average, got max}}
  %0 = postfuse.pool max %x sizes [2] count_padding
      : tensor<1x2x8xf32> -> tensor<1x2x7xf32>
  return
}

// -----

func.func @f(%x: tensor<8x8xf32>) {
  // expected-error @+1 {{expected axes below the rank (2), got 2 from axis 1 on}}
  %0 = postfuse.window %x axis 1 sizes [2, 2] : tensor<8x8xf32> -> tensor<8x7x2xf32>
  return
}
