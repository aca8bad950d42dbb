// A result's strides have to keep its elements apart at the extents of the call.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.row.npy --output=%t.square.npy
// RUN: postfuse-run %s --input=%t.row.npy | FileCheck %s
// RUN: not postfuse-run %s --input=%t.square.npy 2>&1 | FileCheck %s --check-prefix=SQUARE

func.func @inputs() -> (tensor<1x3xi8>, tensor<2x2xi8>) {
  %row = arith.constant dense<[[1, 2, 3]]> : tensor<1x3xi8>
  %square = arith.constant dense<1> : tensor<2x2xi8>
  return %row, %square : tensor<1x3xi8>, tensor<2x2xi8>
}

!result = tensor<?x?xi8, #postfuse.strides<1, 1>>

// CHECK: [-1, -2, -3]
// SQUARE: argument 0: expected at most 1 along axis 1, got shape 2x2:
// SQUARE-SAME: needs a stride on axis 0 that keeps its elements apart
func.func @main(%x: tensor<?x?xi8>) -> !result {
  %0 = postfuse.eltwise negate %x : tensor<?x?xi8> -> !result
  return %0 : !result
}
