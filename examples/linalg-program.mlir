// A whole program in upstream dialects: a layer with a bias and a ReLU, and a
// `main` that prints what it gives for two rows.

func.func @layer(%x: tensor<2x3xf32>, %w: tensor<3x2xf32>,
                 %bias: tensor<2xf32>) -> tensor<2x2xf32> {
  %empty = tensor.empty() : tensor<2x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<2x3xf32>, tensor<3x2xf32>)
      outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = linalg.broadcast ins(%bias : tensor<2xf32>)
      outs(%empty : tensor<2x2xf32>) dimensions = [0]
  %2 = arith.addf %0, %1 : tensor<2x2xf32>
  %3 = arith.maximumf %2, %zeros : tensor<2x2xf32>
  return %3 : tensor<2x2xf32>
}

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
      : tensor<2x3xf32>
  %w = arith.constant dense<[[1.0, 1.0], [0.0, 1.0], [1.0, -2.0]]>
      : tensor<3x2xf32>
  %bias = arith.constant dense<[0.5, 1.0]> : tensor<2xf32>
  %0 = call @layer(%x, %w, %bias)
      : (tensor<2x3xf32>, tensor<3x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %1 = tensor.cast %0 : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%1) : (tensor<*xf32>) -> ()
  return
}
