// The input of a pad may be empty in a call whose loops are not.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.none.npy --output=%t.some.npy
// RUN: postfuse-run %s --input=%t.none.npy | FileCheck %s --check-prefix=NONE
// RUN: postfuse-run %s --input=%t.some.npy | FileCheck %s --check-prefix=SOME
// RUN: postfuse-run %s --entry=by_another --input=%t.some.npy --input=%t.none.npy \
// RUN:   | FileCheck %s --check-prefix=ANOTHER

func.func @inputs() -> (tensor<0xi32>, tensor<2xi32>) {
  %none = arith.constant dense<> : tensor<0xi32>
  %some = arith.constant dense<[1, 2]> : tensor<2xi32>
  return %none, %some : tensor<0xi32>, tensor<2xi32>
}

// NONE: result 0: tensor<1xi32> = [7]
// NONE: result 1: tensor<1xi32> = [7]
// SOME: result 0: tensor<1xi32> = [1]
// SOME: result 1: tensor<1xi32> = [0]
func.func @main(%x: tensor<?xi32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %seven = arith.constant dense<7> : tensor<i32>
  %n = tensor.dim %x, %zero : tensor<?xi32>
  %more = arith.addi %n, %three : index
  %0 = postfuse.pad %x with %seven low [0] extents(%more)
      : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  %1 = postfuse.slice %0 offsets [0] steps [1] : tensor<?xi32> -> tensor<1xi32>
  %2 = postfuse.iota axis 0 extents(%n) : tensor<?xi32>
  %3 = postfuse.pad %2 with %seven low [0] extents(%more)
      : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  %4 = postfuse.slice %3 offsets [0] steps [1] : tensor<?xi32> -> tensor<1xi32>
  return %1, %4 : tensor<1xi32>, tensor<1xi32>
}

// ANOTHER: tensor<3xi32> = [1, 2, 7]
func.func @by_another(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %zero = arith.constant 0 : index
  %seven = arith.constant dense<7> : tensor<i32>
  %m = tensor.dim %x, %zero : tensor<?xi32>
  %n = tensor.dim %y, %zero : tensor<?xi32>
  %extent = affine.apply affine_map<()[m, n] -> (m + 1 - n)>()[%m, %n]
  %0 = postfuse.pad %x with %seven low [0] extents(%extent)
      : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
