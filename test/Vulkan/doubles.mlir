// RUN: %check_on_each_driver

!t = tensor<5x77xf64>
!r = tensor<5x1xf64>

func.func @main(%x: !t, %y: !t, %n: tensor<5x77xi64>, %a: tensor<77xf32>, %b: tensor<77xf32>)
    -> (!t, !r, !r, tensor<5x77xi64>, tensor<5x77xbf16>, tensor<77xi32>) {
  %0 = postfuse.binary div %x, %y : !t, !t -> !t
  %1 = postfuse.cast %n : tensor<5x77xi64> -> !t
  %2 = postfuse.binary max %0, %1 : !t, !t -> !t
  %3 = postfuse.reduce min %x axes [1] : !t -> !r
  %4 = postfuse.reduce sum %1 axes [1] : !t -> !r
  %large = arith.constant dense<1.0e15> : tensor<f64>
  %5 = postfuse.binary mul %x, %large : !t, tensor<f64> -> !t
  %6 = postfuse.cast %5 : !t -> tensor<5x77xi64>
  %7 = postfuse.cast %x : !t -> tensor<5x77xbf16>
  %8 = postfuse.fma %a, %b, %a : tensor<77xf32>, tensor<77xf32>, tensor<77xf32> -> tensor<77xf32>
  %9 = postfuse.bitcast %8 : tensor<77xf32> -> tensor<77xi32>
  return %2, %3, %4, %6, %7, %9 : !t, !r, !r, tensor<5x77xi64>, tensor<5x77xbf16>, tensor<77xi32>
}
