// Each reduction.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x1xf32>, tensor<1x3xf32>, tensor<1x1xf32>,
    tensor<2x1xf32>, tensor<1x3xf32>, tensor<2x3xf32>, tensor<1xui8>,
    tensor<1xui8>, tensor<1xui32>, tensor<1xf32>, tensor<1xf32>, tensor<1xi8>,
    tensor<1xf32>, tensor<1xi8>, tensor<1xf32>, tensor<1xi8>, tensor<1xf32>,
    tensor<1xi8>, tensor<1xf32>) {
  %x = arith.constant dense<[[1.0, -2.0, 3.0], [4.0, 0.5, -6.0]]> : tensor<2x3xf32>
  // CHECK: result 0: tensor<2x1xf32> = [2, -1.5]
  %0 = postfuse.reduce sum %x axes [1] : tensor<2x3xf32> -> tensor<2x1xf32>
  // CHECK: result 1: tensor<1x3xf32> = [5, -1.5, -3]
  %1 = postfuse.reduce sum %x axes [0] : tensor<2x3xf32> -> tensor<1x3xf32>
  // CHECK: result 2: tensor<1x1xf32> = [72]
  %2 = postfuse.reduce product %x axes [0, 1]
      : tensor<2x3xf32> -> tensor<1x1xf32>
  // CHECK: result 3: tensor<2x1xf32> = [-2, -6]
  %3 = postfuse.reduce min %x axes [1] : tensor<2x3xf32> -> tensor<2x1xf32>
  // CHECK: result 4: tensor<1x3xf32> = [4, 0.5, 3]
  %4 = postfuse.reduce max %x axes [0] : tensor<2x3xf32> -> tensor<1x3xf32>
  // CHECK: result 5: tensor<2x3xf32> = [1, -2, 3, 4, 0.5, -6]
  %5 = postfuse.reduce sum %x axes [] : tensor<2x3xf32> -> tensor<2x3xf32>

  // Integers wrap, and compare as their type says.
  %bytes = arith.constant dense<[200, 100, 3]> : tensor<3xui8>
  %words = arith.constant dense<[4294967295, 7]> : tensor<2xui32>
  // CHECK: result 6: tensor<1xui8> = [47]
  %6 = postfuse.reduce sum %bytes axes [0] : tensor<3xui8> -> tensor<1xui8>
  // CHECK: result 7: tensor<1xui8> = [96]
  %7 = postfuse.reduce product %bytes axes [0] : tensor<3xui8> -> tensor<1xui8>
  // CHECK: result 8: tensor<1xui32> = [7]
  %8 = postfuse.reduce min %words axes [0] : tensor<2xui32> -> tensor<1xui32>

  // A narrow float is rounded once.
  %narrow = arith.constant dense<[256.0, 1.0, 1.0]> : tensor<3xbf16>
  %total = postfuse.reduce sum %narrow axes [0]
      : tensor<3xbf16> -> tensor<1xbf16>
  // CHECK: result 9: tensor<1xf32> = [258]
  %9 = postfuse.reorder %total : tensor<1xbf16> -> tensor<1xf32>

  // No elements give the identity.
  %no_floats = arith.constant dense<> : tensor<0xf32>
  %no_bytes = arith.constant dense<> : tensor<0xi8>
  // CHECK: result 10: tensor<1xf32> = [0]
  %10 = postfuse.reduce sum %no_floats axes [0] : tensor<0xf32> -> tensor<1xf32>
  // CHECK: result 11: tensor<1xi8> = [0]
  %11 = postfuse.reduce sum %no_bytes axes [0] : tensor<0xi8> -> tensor<1xi8>
  // CHECK: result 12: tensor<1xf32> = [1]
  %12 = postfuse.reduce product %no_floats axes [0]
      : tensor<0xf32> -> tensor<1xf32>
  // CHECK: result 13: tensor<1xi8> = [1]
  %13 = postfuse.reduce product %no_bytes axes [0]
      : tensor<0xi8> -> tensor<1xi8>
  // CHECK: result 14: tensor<1xf32> = [inf]
  %14 = postfuse.reduce min %no_floats axes [0] : tensor<0xf32> -> tensor<1xf32>
  // CHECK: result 15: tensor<1xi8> = [127]
  %15 = postfuse.reduce min %no_bytes axes [0] : tensor<0xi8> -> tensor<1xi8>
  // CHECK: result 16: tensor<1xf32> = [-inf]
  %16 = postfuse.reduce max %no_floats axes [0] : tensor<0xf32> -> tensor<1xf32>
  // CHECK: result 17: tensor<1xi8> = [-128]
  %17 = postfuse.reduce max %no_bytes axes [0] : tensor<0xi8> -> tensor<1xi8>
  %no_fp8 = arith.constant dense<> : tensor<0xf8E4M3FN>
  %least = postfuse.reduce max %no_fp8 axes [0]
      : tensor<0xf8E4M3FN> -> tensor<1xf8E4M3FN>
  // CHECK: result 18: tensor<1xf32> = [-448]
  %18 = postfuse.reorder %least : tensor<1xf8E4M3FN> -> tensor<1xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18
      : tensor<2x1xf32>, tensor<1x3xf32>, tensor<1x1xf32>, tensor<2x1xf32>,
        tensor<1x3xf32>, tensor<2x3xf32>, tensor<1xui8>, tensor<1xui8>,
        tensor<1xui32>, tensor<1xf32>, tensor<1xf32>, tensor<1xi8>,
        tensor<1xf32>, tensor<1xi8>, tensor<1xf32>, tensor<1xi8>,
        tensor<1xf32>, tensor<1xi8>, tensor<1xf32>
}
