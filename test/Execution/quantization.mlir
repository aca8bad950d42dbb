// A reorder with each form of parameter.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>,
    tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xui8>, tensor<2x4xui8>,
    tensor<3xi32>, tensor<3xi64>) {
  %q = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi8>

  // One scale for the tensor, each column, each row, and each pair of columns.
  %all = arith.constant dense<0.5> : tensor<f32>
  // CHECK: result 0: tensor<2x4xf32> = [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4]
  %0 = postfuse.reorder %q input_scale(%all : tensor<f32>)
      : tensor<2x4xi8> -> tensor<2x4xf32>
  %columns = arith.constant dense<[1.0, 2.0, 4.0, 8.0]> : tensor<4xf16>
  // CHECK: result 1: tensor<2x4xf32> = [1, 4, 12, 32, 5, 12, 28, 64]
  %1 = postfuse.reorder %q input_scale(%columns : tensor<4xf16>)
      : tensor<2x4xi8> -> tensor<2x4xf32>
  %rows = arith.constant dense<[[1.0], [-1.0]]> : tensor<2x1xbf16>
  // CHECK: result 2: tensor<2x4xf32> = [1, 2, 3, 4, -5, -6, -7, -8]
  %2 = postfuse.reorder %q input_scale(%rows : tensor<2x1xbf16>)
      : tensor<2x4xi8> -> tensor<2x4xf32>
  %pairs = arith.constant dense<[[1.0, 10.0], [100.0, 1000.0]]> : tensor<2x2xf32>
  // CHECK: result 3: tensor<2x4xf32> = [1, 2, 30, 40, 500, 600, 7000, 8000]
  %3 = postfuse.reorder %q input_scale(%pairs : tensor<2x2xf32>)
      : tensor<2x4xi8> -> tensor<2x4xf32>

  // The zero point comes off before the scale, and may have other groups.
  %zeros = arith.constant dense<[1, 15]> : tensor<2xui4>
  // CHECK: result 4: tensor<2x4xf32> = [0, 1, -12, -11, -4, -5, 8, 7]
  %4 = postfuse.reorder %q input_scale(%rows : tensor<2x1xbf16>)
      input_zero_point(%zeros : tensor<2xui4>)
      : tensor<2x4xi8> -> tensor<2x4xf32> trailing

  // The output's zero point is added before rounding: 0.5 + 1 gives 2, not 1.
  %two = arith.constant dense<2.0> : tensor<f32>
  %one = arith.constant dense<1> : tensor<i32>
  // CHECK: result 5: tensor<2x4xui8> = [2, 2, 2, 3, 4, 4, 4, 5]
  %5 = postfuse.reorder %q output_scale(%two : tensor<f32>)
      output_zero_point(%one : tensor<i32>) : tensor<2x4xi8> -> tensor<2x4xui8>

  // All at once: ((q - 1) * 0.5 + 4 * old) / 2 + 1.
  %old = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 255]]> : tensor<2x4xui8>
  // CHECK: result 6: tensor<2x4xui8> = [1, 3, 6, 8, 10, 12, 14, 255]
  %6 = postfuse.reorder %q input_scale(%all : tensor<f32>)
      input_zero_point(%one : tensor<i32>) output_scale(%two : tensor<f32>)
      output_zero_point(%one : tensor<i32>) previous(%old : tensor<2x4xui8>)
      beta 4.0 : tensor<2x4xi8> -> tensor<2x4xui8>

  // Zero points alone are exact, even beyond what f32 or i32 holds.
  %large = arith.constant dense<[16777217, 2147483647, -2147483648]> : tensor<3xi32>
  %three = arith.constant dense<3> : tensor<i8>
  // CHECK: result 7: tensor<3xi32> = [16777219, 2147483647, -2147483646]
  %7 = postfuse.reorder %large input_zero_point(%one : tensor<i32>)
      output_zero_point(%three : tensor<i8>) : tensor<3xi32> -> tensor<3xi32>
  // CHECK: result 8: tensor<3xi64> = [16777216, 2147483646, -2147483649]
  %8 = postfuse.reorder %large input_zero_point(%one : tensor<i32>)
      : tensor<3xi32> -> tensor<3xi64>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8
      : tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>,
        tensor<2x4xf32>, tensor<2x4xui8>, tensor<2x4xui8>, tensor<3xi32>,
        tensor<3xi64>
}
