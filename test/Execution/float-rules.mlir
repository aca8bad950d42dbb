// Where a float result depends on the number of roundings, on the sign of zero,
// or on subnormals.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2xi32>, tensor<2xf32>, tensor<2xf32>,
    tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi32>,
    tensor<2xi16>) {
  // linear rounds its product: 4097^2 loses its last 1, which an FMA would
  // keep.
  %odd = arith.constant dense<[4097.0, 0.0]> : tensor<2xf32>
  %line = postfuse.eltwise linear %odd alpha 4097.0 beta -16785408.0
      : tensor<2xf32>
  // CHECK: result 0: tensor<2xi32> = [0, -16785408]
  %0 = postfuse.reorder %line : tensor<2xf32> -> tensor<2xi32>

  // A bare multiply keeps -0, and so does a linear only if its beta is -0.
  %zeros = arith.constant dense<[-0.0, 0.0]> : tensor<2xf32>
  %three = arith.constant dense<3.0> : tensor<f32>
  // CHECK: result 1: tensor<2xf32> = [-0, 0]
  %1 = postfuse.binary mul %zeros, %three
      : tensor<2xf32>, tensor<f32> -> tensor<2xf32>
  // CHECK: result 2: tensor<2xf32> = [-0, 0]
  %2 = postfuse.eltwise linear %zeros alpha 3.0 beta -0.0 : tensor<2xf32>
  // CHECK: result 3: tensor<2xf32> = [0, 0]
  %3 = postfuse.eltwise linear %zeros alpha 3.0 : tensor<2xf32>

  // -0 is less than +0.
  %swapped = arith.constant dense<[0.0, -0.0]> : tensor<2xf32>
  // CHECK: result 4: tensor<2xf32> = [0, 0]
  %4 = postfuse.eltwise relu %zeros : tensor<2xf32>
  // CHECK: result 5: tensor<2xf32> = [-0, -0]
  %5 = postfuse.binary min %zeros, %swapped
      : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  // CHECK: result 6: tensor<2xf32> = [0, 0]
  %6 = postfuse.binary max %zeros, %swapped
      : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>

  // Subnormals are kept, by arithmetic and by the conversion to bf16.
  %tiny = arith.constant dense<[0x00000001, 0x00018000]> : tensor<2xf32>
  %tripled = postfuse.binary mul %tiny, %three
      : tensor<2xf32>, tensor<f32> -> tensor<2xf32>
  // CHECK: result 7: tensor<2xi32> = [3, 294912]
  %7 = postfuse.bitcast %tripled : tensor<2xf32> -> tensor<2xi32>
  %narrow = postfuse.reorder %tiny : tensor<2xf32> -> tensor<2xbf16>
  // CHECK: result 8: tensor<2xi16> = [0, 2]
  %8 = postfuse.bitcast %narrow : tensor<2xbf16> -> tensor<2xi16>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8
      : tensor<2xi32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>,
        tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xi32>,
        tensor<2xi16>
}
