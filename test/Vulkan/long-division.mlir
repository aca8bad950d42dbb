// Each number of a row of all magnitudes is divided by each of a column, and so
// are the numbers just at and below their products.

// RUN: %check_on_each_driver --no-fold
// RUN: sed 's/ui64/i64/g' %s > %t.mlir
// RUN: %check_file_on_each_driver %t.mlir --no-fold

!row = tensor<1x64xui64>
!column = tensor<64x1xui64>
!square = tensor<64x64xui64>

func.func @main(%x: !row, %y: !column) -> (!square, !square, !square, !square) {
  %one = arith.constant dense<1> : tensor<ui64>
  %spread = arith.constant dense<0x5851F42D4C957F2D> : tensor<ui64>
  %across = postfuse.iota axis 1 : !row
  %down = postfuse.iota axis 0 : !column
  %0 = postfuse.binary mul %x, %spread : !row, tensor<ui64> -> !row
  %1 = postfuse.binary mul %y, %spread : !column, tensor<ui64> -> !column
  %a = postfuse.shift right %0 by %across : !row, !row
  %b = postfuse.shift right %1 by %down : !column, !column
  %product = postfuse.binary mul %a, %b : !row, !column -> !square
  %below = postfuse.binary sub %product, %one : !square, tensor<ui64> -> !square
  %zeros = postfuse.binary sub %a, %a : !row, !row -> !row
  %ones = postfuse.binary sub %zeros, %one : !row, tensor<ui64> -> !row

  %q0 = postfuse.binary div %a, %b : !row, !column -> !square
  %q1 = postfuse.binary div %product, %b : !square, !column -> !square
  %q2 = postfuse.binary div %below, %b : !square, !column -> !square
  %q3 = postfuse.binary div %ones, %b : !row, !column -> !square
  return %q0, %q1, %q2, %q3 : !square, !square, !square, !square
}
