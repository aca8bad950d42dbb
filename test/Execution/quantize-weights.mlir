// Weight reorders with each compensation, as separate results and appended.

// RUN: %check_on_each_target

func.func @main() -> (tensor<1x1x3x1x1xi8>, tensor<1x1x1x1xf32>, tensor<8xi8>,
    tensor<1x1x2x2x2xi8>, tensor<1x1x2x2xf32>, tensor<3x3xi8>, tensor<3xi32>,
    tensor<3xi32>, tensor<48xi8>, tensor<16xi8>, tensor<3xi8>) {
  // RNN weights: the bytes 0, 2 and 127, one of padding, and 129.0
  // (0x43010000).
  %w = arith.constant dense<[[[[[0.25]], [[0.75]], [[100.0]]]]]> : tensor<1x1x3x1x1xf32>
  %two = arith.constant dense<2.0> : tensor<f32>
  // CHECK: result 0: tensor<1x1x3x1x1xi8> = [0, 2, 127]
  // CHECK: result 1: tensor<1x1x1x1xf32> = [129]
  %0:2 = postfuse.quantize_weights %w scale(%two : tensor<f32>) axes [2] rnn
      : tensor<1x1x3x1x1xf32> -> tensor<1x1x3x1x1xi8>, tensor<1x1x1x1xf32>
  // CHECK: result 2: tensor<8xi8> = [0, 2, 127, 0, 0, 0, 1, 67]
  %2 = postfuse.quantize_weights %w scale(%two : tensor<f32>) axes [2] rnn
      appended "ldigo" : tensor<1x1x3x1x1xf32> -> tensor<8xi8>

  // One scale per gate and output.
  %gates = arith.constant dense<[[[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, -80.0]]]]]> : tensor<1x1x2x2x2xf32>
  %scales = arith.constant dense<[[1.0, 10.0], [0.5, 2.0]]> : tensor<2x2xf32>
  // CHECK: result 3: tensor<1x1x2x2x2xi8> = [1, 20, 2, 8, 5, 60, 4, -128]
  // CHECK: result 4: tensor<1x1x2x2xf32> = [6, 80, 6, -120]
  %3:2 = postfuse.quantize_weights %gates scale(%scales : tensor<2x2xf32>) axes
      [2] rnn
      : tensor<1x1x2x2x2xf32> -> tensor<1x1x2x2x2xi8>, tensor<1x1x2x2xf32>

  // The columns sum to 9, 12 and -1.
  %m = arith.constant dense<[[1, 2, -1], [3, 4, 0], [5, 6, 0]]> : tensor<3x3xi8>
  // CHECK: result 5: tensor<3x3xi8> = [1, 2, -1, 3, 4, 0, 5, 6, 0]
  // CHECK: result 6: tensor<3xi32> = [-1152, -1536, 128]
  // CHECK: result 7: tensor<3xi32> = [-9, -12, 1]
  %5:3 = postfuse.quantize_weights %m axes [0] s8s8 zero_point
      : tensor<3x3xi8> -> tensor<3x3xi8>, tensor<3xi32>, tensor<3xi32>

  // Appended, the weights pad to 4x4 with zeros, and each compensation to 4
  // sums.
  // CHECK: result 8: tensor<48xi8> = [1, 3, 2, 4, 5, 0, 6, 0, -1, 0, 0, 0, 0, 0, 0, 0, -128, -5, -1, -1, 0, -6, -1, -1, -128, 0, 0, 0, 0, 0, 0, 0, -9, -1, -1, -1, -12, -1, -1, -1, 1, 0, 0, 0, 0, 0, 0, 0]
  %8 = postfuse.quantize_weights %m axes [0] s8s8 zero_point appended "BA2b2a"
      : tensor<3x3xi8> -> tensor<48xi8>
  // CHECK: result 9: tensor<16xi8> = [1, 3, 5, 2, 4, 6, -1, 0, 0, 0, 0, 0, -20, -1, -1, -1]
  %9 = postfuse.quantize_weights %m axes [0, 1] zero_point appended "ba"
      : tensor<3x3xi8> -> tensor<16xi8>

  // In BA16a64b4a, with 100 rows, element (69, 65) lies at 12549.
  %mark = arith.constant dense<[[7]]> : tensor<1x1xi8>
  %zero = arith.constant dense<0> : tensor<i8>
  %marked = postfuse.pad %mark with %zero low [69, 65]
      : tensor<1x1xi8>, tensor<i8> -> tensor<100x70xi8>
  %packed = postfuse.quantize_weights %marked axes [0] appended "BA16a64b4a"
      : tensor<100x70xi8> -> tensor<16384xi8>
  // CHECK: result 10: tensor<3xi8> = [0, 7, 0]
  %10 = postfuse.slice %packed offsets [12548] steps [1]
      : tensor<16384xi8> -> tensor<3xi8>

  return %0#0, %0#1, %2, %3#0, %3#1, %5#0, %5#1, %5#2, %8, %9, %10
      : tensor<1x1x3x1x1xi8>, tensor<1x1x1x1xf32>, tensor<8xi8>,
        tensor<1x1x2x2x2xi8>, tensor<1x1x2x2xf32>, tensor<3x3xi8>,
        tensor<3xi32>, tensor<3xi32>, tensor<48xi8>, tensor<16xi8>,
        tensor<3xi8>
}
