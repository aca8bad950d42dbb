// Exporters hold weights in globals. Only a mutable one is left to the host.
// RUN: postfuse-run %s --check | FileCheck %s
// RUN: postfuse-compile %s --entry=constant -o %t.pfm
// RUN: postfuse-opt %s --postfuse-to-llvm | FileCheck %s --check-prefix=LLVM

// CHECK: result 0: tensor<2xf32> = [11, 24]
// CHECK: result 1: tensor<i32> = [7]
// LLVM-NOT: ml_program

ml_program.global private @weights(dense<[1.0, 2.0]> : tensor<2xf32>) : tensor<2xf32>
ml_program.global private mutable @state(dense<[10.0, 20.0]> : tensor<2xf32>) : tensor<2xf32>
ml_program.global private @count(7 : i32) : i32

func.func @main() -> (tensor<2xf32>, i32) {
  %0 = ml_program.global_load_const @weights : tensor<2xf32>
  %1 = ml_program.global_load @weights : tensor<2xf32>
  %2 = ml_program.global_load @state : tensor<2xf32>
  %3 = arith.mulf %0, %1 : tensor<2xf32>
  %4 = arith.addf %2, %3 : tensor<2xf32>
  %5 = ml_program.global_load_const @count : i32
  return %4, %5 : tensor<2xf32>, i32
}

func.func @constant(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = ml_program.global_load_const @weights : tensor<2xf32>
  %1 = arith.mulf %x, %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}
