// The second half of each row, negated. A dynamic extent is 256.

!x = tensor<?x?xf32>

func.func @plain(%x: tensor<256x256xf32>) -> tensor<256x128xf32> {
  %half = tensor.extract_slice %x[0, 128] [256, 128] [1, 1]
      : tensor<256x256xf32> to tensor<256x128xf32>
  %y = arith.negf %half : tensor<256x128xf32>
  return %y : tensor<256x128xf32>
}

func.func @dynamic_offset(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %start = arith.divui %n, %c2 : index
  %length = arith.subi %n, %start : index
  %half = tensor.extract_slice %x[0, %start] [%m, %length] [1, 1] : !x to !x
  %y = arith.negf %half : !x
  return %y : !x
}

// As torch-mlir writes `x[:, -128:]`, with Python's rules for its bounds.
func.func @clamped_bounds(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %given = arith.constant -128 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %wrapped = arith.addi %given, %n : index
  %is_before = arith.cmpi slt, %wrapped, %c0 : index
  %start = arith.select %is_before, %c0, %wrapped : index
  %is_empty = arith.cmpi slt, %n, %start : index
  %end = arith.select %is_empty, %start, %n : index
  %length = arith.subi %end, %start : index
  %half = tensor.extract_slice %x[0, %start] [%m, %length] [1, 1] : !x to !x
  %y = arith.negf %half : !x
  return %y : !x
}
