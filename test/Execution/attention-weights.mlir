// A mask of -100, as Swin has, leaves exponentials that are subnormal. They are
// slow to multiply, so attention drops them. Any other softmax keeps them.

// RUN: postfuse-run %s --entry=attention | FileCheck %s --check-prefix=DROPPED
// RUN: postfuse-run %s --entry=also_returned | FileCheck %s --check-prefix=KEPT

!row = tensor<1x2xf32>
!one = tensor<1x1xf32>

func.func private @softmax() -> !row {
  %0 = arith.constant dense<[[3.0, -97.0]]> : !row
  %1 = postfuse.reduce max %0 axes [1] : !row -> !one
  %2 = postfuse.binary sub %0, %1 : !row, !one -> !row
  %3 = postfuse.eltwise exp %2 : !row
  %4 = postfuse.reduce sum %3 axes [1] : !row -> !one
  %5 = postfuse.binary div %3, %4 : !row, !one -> !row
  return %5 : !row
}

// DROPPED: result 0: tensor<1x2xf32> = [5, 0]
func.func @attention() -> !row {
  %values = arith.constant dense<[[5.0, 7.0], [0.0, 1.0]]> : tensor<2x2xf32>
  %0 = call @softmax() : () -> !row
  %1 = postfuse.inner_product %0, %values : !row, tensor<2x2xf32> -> !row
  return %1 : !row
}

// KEPT: result 0: tensor<1x2xf32> = [5, 3.{{[0-9]+}}e-44]
func.func @also_returned() -> (!row, !row) {
  %values = arith.constant dense<[[5.0, 7.0], [0.0, 1.0]]> : tensor<2x2xf32>
  %0 = call @softmax() : () -> !row
  %1 = postfuse.inner_product %0, %values : !row, tensor<2x2xf32> -> !row
  return %1, %0 : !row, !row
}
