// Reflections around images. The plain form pads with zeros.

!x = tensor<16x96x96xf32>
!y = tensor<16x100x100xf32>
!tall = tensor<16x100x96xf32>
!row = tensor<16x1x96xf32>
!column = tensor<16x100x1xf32>

func.func @plain(%x: !x) -> !y {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = postfuse.pad %x with %zero low [0, 2, 2] : !x, tensor<f32> -> !y
  return %y : !y
}

// Each element computes where it comes from.
func.func @indices(%x: !x) -> !y {
  %border = arith.constant 2 : index
  %last = arith.constant 95 : index
  %y = tensor.generate {
  ^bb0(%c: index, %i: index, %j: index):
    %i0 = arith.subi %i, %border : index
    %i1 = math.absi %i0 : index
    %i2 = arith.subi %last, %i1 : index
    %i3 = math.absi %i2 : index
    %row = arith.subi %last, %i3 : index
    %j0 = arith.subi %j, %border : index
    %j1 = math.absi %j0 : index
    %j2 = arith.subi %last, %j1 : index
    %j3 = math.absi %j2 : index
    %column = arith.subi %last, %j3 : index
    %element = tensor.extract %x[%c, %row, %column] : !x
    tensor.yield %element : f32
  } : !y
  return %y : !y
}

// As JAX and TFLite write it: slices, joined along one axis after another.
func.func @concatenations(%x: !x) -> !y {
  %0 = postfuse.slice %x offsets [0, 2, 0] steps [1, 1, 1] : !x -> !row
  %1 = postfuse.slice %x offsets [0, 1, 0] steps [1, 1, 1] : !x -> !row
  %2 = postfuse.slice %x offsets [0, 94, 0] steps [1, 1, 1] : !x -> !row
  %3 = postfuse.slice %x offsets [0, 93, 0] steps [1, 1, 1] : !x -> !row
  %tall = tensor.concat dim(1) %0, %1, %x, %2, %3
      : (!row, !row, !x, !row, !row) -> !tall
  %4 = postfuse.slice %tall offsets [0, 0, 2] steps [1, 1, 1] : !tall -> !column
  %5 = postfuse.slice %tall offsets [0, 0, 1] steps [1, 1, 1] : !tall -> !column
  %6 = postfuse.slice %tall offsets [0, 0, 94] steps [1, 1, 1] : !tall -> !column
  %7 = postfuse.slice %tall offsets [0, 0, 93] steps [1, 1, 1] : !tall -> !column
  %y = tensor.concat dim(2) %4, %5, %tall, %6, %7
      : (!column, !column, !tall, !column, !column) -> !y
  return %y : !y
}

func.func @expected(%x: !x) -> !y {
  %i = postfuse.iota axis 0 : tensor<100xi64>
  %border = arith.constant dense<2> : tensor<100xi64>
  %last = arith.constant dense<95> : tensor<100xi64>
  %0 = arith.subi %i, %border : tensor<100xi64>
  %1 = math.absi %0 : tensor<100xi64>
  %2 = arith.subi %last, %1 : tensor<100xi64>
  %3 = math.absi %2 : tensor<100xi64>
  %at = arith.subi %last, %3 : tensor<100xi64>
  %rows = postfuse.reshape %at : tensor<100xi64> -> tensor<1x100x1xi64>
  %columns = postfuse.reshape %at : tensor<100xi64> -> tensor<1x1x100xi64>
  %tall = postfuse.gather %x, %rows axis 1 : !x, tensor<1x100x1xi64> -> !tall
  %y = postfuse.gather %tall, %columns axis 2 : !tall, tensor<1x1x100xi64> -> !y
  return %y : !y
}
