// Each function becomes a seed. Any extent has to fit each `?`.

func.func @product(%x: tensor<?x5xf32>, %w: tensor<19x5xf32> {postfuse.constant})
    -> tensor<?x19xf32> {
  %0 = postfuse.eltwise abs %w : tensor<19x5xf32>
  %1 = postfuse.inner_product %x, %0
      : tensor<?x5xf32>, tensor<19x5xf32> -> tensor<?x19xf32>
  %2 = postfuse.eltwise relu %1 : tensor<?x19xf32>
  return %2 : tensor<?x19xf32>
}

func.func @grouped(%x: tensor<3x8xui8>, %w: tensor<5x8xi4>, %scales: tensor<5x2xf16>)
    -> tensor<3x5xi8> {
  %0 = postfuse.inner_product %x, %w weights_scale(%scales : tensor<5x2xf16>)
      : tensor<3x8xui8>, tensor<5x8xi4> -> tensor<3x5xi8>
  return %0 : tensor<3x5xi8>
}

func.func @blocked(%x: tensor<2x19x3x3xf32>)
    -> tensor<2x19x3x3xi8, #postfuse.tag<"nChw16c">> {
  %0 = postfuse.reorder %x
      : tensor<2x19x3x3xf32> -> tensor<2x19x3x3xi8, #postfuse.tag<"nChw16c">>
  return %0 : tensor<2x19x3x3xi8, #postfuse.tag<"nChw16c">>
}

func.func @shuffle(%x: tensor<?x12xi8>) -> tensor<?x12xi8> {
  %0 = postfuse.shuffle %x axis 1 groups 3 : tensor<?x12xi8>
  return %0 : tensor<?x12xi8>
}

func.func @reduce(%x: tensor<5x?xf32>) -> tensor<1x?xf32> {
  %0 = postfuse.reduce max %x axes [1] : tensor<5x?xf32> -> tensor<5x1xf32>
  %1 = postfuse.binary sub %x, %0 : tensor<5x?xf32>, tensor<5x1xf32> -> tensor<5x?xf32>
  %2 = postfuse.reduce sum %1 axes [0] : tensor<5x?xf32> -> tensor<1x?xf32>
  return %2 : tensor<1x?xf32>
}

func.func @gather(%indices: tensor<?x1xi64>, %x: tensor<?x3xi16>) -> tensor<?x5xi16> {
  %table = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi16>
  %0 = postfuse.gather %table, %indices axis 0
      : tensor<3x2xi16>, tensor<?x1xi64> -> tensor<?x2xi16>
  %1 = postfuse.concat %0, %x axis 1 : tensor<?x2xi16>, tensor<?x3xi16> -> tensor<?x5xi16>
  return %1 : tensor<?x5xi16>
}
