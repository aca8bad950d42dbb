// RUN: not postfuse-opt %s 2>&1 | FileCheck %s
// RUN: not postfuse-run %s 2>&1 | FileCheck %s
// RUN: not postfuse-compile %s -o %t.pfm 2>&1 | FileCheck %s

// CHECK: custom op 'arith.maxf' is unknown
// CHECK: note: in MLIR 22, 'arith.maxf' is replaced by 'arith.maximumf'
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.maxf %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
