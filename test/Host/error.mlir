// An error of the runtime ends the program.

// RUN: postfuse-opt %s --postfuse-to-llvm -o %t
// RUN: not mlir-runner %t -entry-point-result=void \
// RUN:   -shared-libs=%host_libraries 2>&1 | FileCheck %s
// RUN: not postfuse-run %s 2>&1 | FileCheck %s

// CHECK: error: argument 0: expected shape 4, got 3

func.func @main() {
  %three = arith.constant 3 : index
  %x = tensor.generate %three {
  ^bb0(%i: index):
    %0 = arith.index_cast %i : index to i32
    tensor.yield %0 : i32
  } : tensor<?xi32>
  %y = func.call @square(%x) {no_inline} : (tensor<?xi32>) -> tensor<2x2xi32>
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %first = vector.transfer_read %y[%c0, %c0], %pad
      : tensor<2x2xi32>, vector<2xi32>
  vector.print %first : vector<2xi32>
  return
}

func.func private @square(%x: tensor<?xi32>) -> tensor<2x2xi32> {
  %y = postfuse.reshape %x : tensor<?xi32> -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}
