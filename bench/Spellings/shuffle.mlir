!x = tensor<2x116x28x28xf32>

func.func @plain(%x: !x) -> !x {
  %split = postfuse.reshape %x : !x -> tensor<2x2x58x784xf32>
  %turned = postfuse.transpose %split [0, 2, 1, 3]
      : tensor<2x2x58x784xf32> -> tensor<2x58x2x784xf32>
  %y = postfuse.reshape %turned : tensor<2x58x2x784xf32> -> !x
  return %y : !x
}
