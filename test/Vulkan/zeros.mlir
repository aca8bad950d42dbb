// Lavapipe folds float arithmetic with a zero that it can see, so shaders hide
// theirs. Where the sign of a zero is at stake, bits are compared.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.x.npy --output=%t.rows.npy
// RUN: %check_on_each_driver --entry=constants --input=%t.x.npy --no-fold
// RUN: %check_on_each_driver --entry=sums --input=%t.rows.npy --no-fold

!floats = tensor<4xf32>
!bits = tensor<4xi32>

func.func @inputs() -> (!floats, tensor<9x2xf32>) {
  %x = arith.constant dense<[-0.0, 0.0, -3.0, 2.0]> : !floats
  %rows = arith.constant dense<-0.0> : tensor<9x2xf32>
  return %x, %rows : !floats, tensor<9x2xf32>
}

func.func @constants(%x: !floats)
    -> (!bits, !bits, !bits, !bits, !bits, !bits, !floats) {
  %zero = arith.constant dense<0.0> : !floats
  %negative = arith.constant dense<-0.0> : !floats
  %one = arith.constant dense<1.0> : !floats
  %sum = postfuse.binary add %x, %zero : !floats, !floats -> !floats
  %0 = postfuse.bitcast %sum : !floats -> !bits
  %difference = postfuse.binary sub %x, %negative : !floats, !floats -> !floats
  %1 = postfuse.bitcast %difference : !floats -> !bits
  %opposite = postfuse.binary sub %zero, %x : !floats, !floats -> !floats
  %2 = postfuse.bitcast %opposite : !floats -> !bits
  %product = postfuse.binary mul %x, %zero : !floats, !floats -> !floats
  %3 = postfuse.bitcast %product : !floats -> !bits
  %divisor = postfuse.binary add %x, %one : !floats, !floats -> !floats
  %quotient = postfuse.binary div %zero, %divisor : !floats, !floats -> !floats
  %4 = postfuse.bitcast %quotient : !floats -> !bits

  // A zero that only the driver works out.
  %index = postfuse.iota axis 0 : tensor<1xi32>
  %first = postfuse.cast %index : tensor<1xi32> -> tensor<1xf32>
  %shifted = postfuse.binary add %x, %first : !floats, tensor<1xf32> -> !floats
  %5 = postfuse.bitcast %shifted : !floats -> !bits

  // 0 / 0 is NaN.
  %6 = postfuse.binary div %zero, %x : !floats, !floats -> !floats
  return %0, %1, %2, %3, %4, %5, %6
      : !bits, !bits, !bits, !bits, !bits, !bits, !floats
}

// A sum starts at +0, so it is never -0.
func.func @sums(%rows: tensor<9x2xf32>)
    -> (tensor<9x1xi32>, tensor<9x9xi32>, tensor<2x2xi32>) {
  %total = postfuse.reduce sum %rows axes [1]
      : tensor<9x2xf32> -> tensor<9x1xf32>
  %0 = postfuse.bitcast %total : tensor<9x1xf32> -> tensor<9x1xi32>

  // tiled and few_rows, at depths that leave no padding to add a +0.
  %minus = arith.constant dense<-0.0> : tensor<9x16xf32>
  %ones = arith.constant dense<1.0> : tensor<9x16xf32>
  %tiled = postfuse.inner_product %minus, %ones
      : tensor<9x16xf32>, tensor<9x16xf32> -> tensor<9x9xf32>
  %1 = postfuse.bitcast %tiled : tensor<9x9xf32> -> tensor<9x9xi32>
  %fewMinus = arith.constant dense<-0.0> : tensor<2x64xf32>
  %fewOnes = arith.constant dense<1.0> : tensor<2x64xf32>
  %few = postfuse.inner_product %fewMinus, %fewOnes
      : tensor<2x64xf32>, tensor<2x64xf32> -> tensor<2x2xf32>
  %2 = postfuse.bitcast %few : tensor<2x2xf32> -> tensor<2x2xi32>
  return %0, %1, %2 : tensor<9x1xi32>, tensor<9x9xi32>, tensor<2x2xi32>
}
