// A tensor is still of use after it has been printed.

// RUN: postfuse-run %s | FileCheck %s
// RUN: postfuse-opt %s --postfuse-to-llvm \
// RUN:   | mlir-runner -entry-point-result=void -shared-libs=%host_libraries \
// RUN:   | FileCheck %s

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %x = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>

  // CHECK: [2, 4]
  %sum = arith.addf %x, %x : tensor<2xf32>
  %0 = tensor.cast %sum : tensor<2xf32> to tensor<*xf32>
  call @printMemrefF32(%0) : (tensor<*xf32>) -> ()

  // CHECK: [4, 16]
  %square = arith.mulf %sum, %sum : tensor<2xf32>
  %1 = tensor.cast %square : tensor<2xf32> to tensor<*xf32>
  call @printMemrefF32(%1) : (tensor<*xf32>) -> ()
  return
}
