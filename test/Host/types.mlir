// Types that only the host has, and 4-bit integers on their way to it.

// RUN: postfuse-run %s --entry=make --output=%t.0.npy --output=%t.1.npy
// RUN: postfuse-run %s --entry=take --input=%t.0.npy --input=%t.1.npy \
// RUN:   | FileCheck %s
// RUN: not postfuse-run %s --entry=take --input=%t.1.npy --input=%t.1.npy 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WRONG
// RUN: not postfuse-run %s --entry=triple --input=%t.0.npy --input=%t.1.npy 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SHAPE

// CHECK: result 0: tensor<2xf64> = [3, -5]
// CHECK: result 1: tensor<index> = [6]
// CHECK: result 2: tensor<2xi4> = [2, -4]
// WRONG: argument 0 {{.*}} expected float64, got int64
// SHAPE: argument 0 {{.*}} expected a tensor<3xf64>, got the shape 2

func.func @make() -> (tensor<2xf64>, index) {
  %x = arith.constant dense<[1.5, -2.5]> : tensor<2xf64>
  %n = arith.constant 3 : index
  return %x, %n : tensor<2xf64>, index
}

func.func @triple(%x: tensor<3xf64>, %n: index) -> (tensor<3xf64>, index) {
  return %x, %n : tensor<3xf64>, index
}

func.func @take(%x: tensor<?xf64>, %n: index)
    -> (tensor<?xf64>, index, tensor<?xi4>) {
  %0 = arith.addf %x, %x : tensor<?xf64>
  %1 = arith.addi %n, %n : index
  %2 = arith.fptosi %x : tensor<?xf64> to tensor<?xi4>
  %3 = arith.addi %2, %2 : tensor<?xi4>
  return %0, %1, %3 : tensor<?xf64>, index, tensor<?xi4>
}
