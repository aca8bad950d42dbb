// Windows, convolutions and poolings.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x3xi8>, tensor<2x1x2x2xi8>, tensor<1x1x4xi32>,
    tensor<1x4x2xf32>, tensor<1x2x1xf16>, tensor<1x1x5xf32>, tensor<1x1x1x2xf32>,
    tensor<1x1x4xi8>, tensor<1x1x2xf32>, tensor<1x1x2xf32>) {
  %six = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi8>
  // CHECK: result 0: tensor<2x3xi8> = [1, 2, 3, 3, 4, 5]
  %0 = postfuse.window %six axis 0 sizes [3] strides [2] : tensor<6xi8> -> tensor<2x3xi8>
  %nine = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi8>
  // CHECK: result 1: tensor<2x1x2x2xi8> = [1, 3, 4, 6, 4, 6, 7, 9]
  %1 = postfuse.window %nine axis 0 sizes [2, 2] dilations [1, 2]
      : tensor<3x3xi8> -> tensor<2x1x2x2xi8>

  // The padding is the zero point, so it adds nothing.
  %bytes = arith.constant dense<[[[5, 6, 7]]]> : tensor<1x1x3xui8>
  %pair = arith.constant dense<[[[2, 3]]]> : tensor<1x1x2xi8>
  %five = arith.constant dense<5> : tensor<ui8>
  %one = arith.constant dense<1> : tensor<1xi8>
  %bias = arith.constant dense<100> : tensor<1xi32>
  // CHECK: result 2: tensor<1x1x4xi32> = [100, 102, 105, 102]
  %2 = postfuse.convolution %bytes, %pair low [1] high [1] bias(%bias : tensor<1xi32>)
      source_zero_point(%five : tensor<ui8>) weights_zero_point(%one : tensor<1xi8>)
      : tensor<1x1x3xui8>, tensor<1x1x2xi8> -> tensor<1x1x4xi32>

  // Each of two channels has two outputs.
  %rows = arith.constant dense<[[[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]]]> : tensor<1x2x3xf32>
  %filters = arith.constant dense<[[[1.0, 1.0]], [[1.0, -1.0]], [[2.0, 0.0]], [[0.0, 2.0]]]> : tensor<4x1x2xf32>
  // CHECK: result 3: tensor<1x4x2xf32> = [3, 5, -1, -1, 20, 40, 40, 60]
  %3 = postfuse.convolution %rows, %filters groups 2
      : tensor<1x2x3xf32>, tensor<4x1x2xf32> -> tensor<1x4x2xf32>

  %pixel = arith.constant dense<[[[1.0], [2.0], [3.0], [4.0]]]> : tensor<1x4x1xf16>
  %halves = arith.constant dense<[[[1.0], [10.0]], [[100.0], [-1.0]]]> : tensor<2x2x1xf16>
  // CHECK: result 4: tensor<1x2x1xf16> = [21, 296]
  %4 = postfuse.convolution %pixel, %halves groups 2
      : tensor<1x4x1xf16>, tensor<2x2x1xf16> -> tensor<1x2x1xf16>

  // Without padding this is [1, 10, 102, 20, 200].
  %two = arith.constant dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>
  %powers = arith.constant dense<[[[1.0, 10.0, 100.0]]]> : tensor<1x1x3xf32>
  // CHECK: result 5: tensor<1x1x5xf32> = [10, 102, 20, 200, 0]
  %5 = postfuse.convolution %two, %powers transposed strides [2] low [1] high [-1]
      : tensor<1x1x2xf32>, tensor<1x1x3xf32> -> tensor<1x1x5xf32>

  // The weights take the corners of a 3x3 square, which starts left of the image.
  %image = postfuse.reshape %nine : tensor<3x3xi8> -> tensor<1x1x3x3xi8>
  %corners = arith.constant dense<[[[[1.0, 10.0], [100.0, 1000.0]]]]> : tensor<1x1x2x2xf32>
  // CHECK: result 6: tensor<1x1x1x2xf32> = [8020, 9731]
  %6 = postfuse.convolution %image, %corners dilations [2, 2] low [0, 1]
      : tensor<1x1x3x3xi8>, tensor<1x1x2x2xf32> -> tensor<1x1x1x2xf32>

  // Padding never wins, however small the elements are.
  %negative = arith.constant dense<[[[-5, -7, -3]]]> : tensor<1x1x3xi8>
  // CHECK: result 7: tensor<1x1x4xi8> = [-5, -5, -3, -3]
  %7 = postfuse.pool max %negative sizes [2] low [1] high [1]
      : tensor<1x1x3xi8> -> tensor<1x1x4xi8>
  %three = arith.constant dense<[[[1.0, 2.0, 6.0]]]> : tensor<1x1x3xf32>
  // CHECK: result 8: tensor<1x1x2xf32> = [1, 4]
  %8 = postfuse.pool average %three sizes [2] strides [2] low [1]
      : tensor<1x1x3xf32> -> tensor<1x1x2xf32>
  // CHECK: result 9: tensor<1x1x2xf32> = [0.5, 4]
  %9 = postfuse.pool average %three sizes [2] strides [2] low [1] count_padding
      : tensor<1x1x3xf32> -> tensor<1x1x2xf32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<2x3xi8>, tensor<2x1x2x2xi8>,
      tensor<1x1x4xi32>, tensor<1x4x2xf32>, tensor<1x2x1xf16>, tensor<1x1x5xf32>,
      tensor<1x1x1x2xf32>, tensor<1x1x4xi8>, tensor<1x1x2xf32>, tensor<1x1x2xf32>
}
