// A layer in a loop that prints, on rows that are counted at run time.

// RUN: postfuse-opt %s --postfuse-to-llvm \
// RUN:   | mlir-runner -entry-point-result=void -shared-libs=%host_libraries \
// RUN:   | FileCheck %s
// RUN: postfuse-run %s --report=%t.json 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=HOST < %t.err
// RUN: FileCheck %s --check-prefix=REPORT < %t.json
// RUN: postfuse-run %s --check | FileCheck %s --check-prefixes=CHECK,CHECKED
// RUN: postfuse-run %s --target=reference | FileCheck %s
// RUN: not postfuse-compile %s -o %t.pfm 2>&1 | FileCheck %s --check-prefix=NO

// CHECK:      sizes = [2, 2]
// CHECK-NEXT: 16, 8
// CHECK-NEXT: 32, 24
// CHECKED:    check: passed
// HOST:       loop.mlir:{{.*}}: host op: scf.for
// HOST-NOT:   linalg.matmul
// REPORT:     "kind": "contraction"
// REPORT:     "host_ops": {{[1-9]}}
// NO:         postfuse does not run these ops of @main

func.func private @printMemrefF32(tensor<*xf32>)

func.func private @repeat(%x: tensor<?x2xf32>) -> tensor<?x2xf32>
    attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[0.0, 2.0], [2.0, 0.0]]> : tensor<2x2xf32>
  %rows = tensor.dim %x, %c0 : tensor<?x2xf32>
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> tensor<?x2xf32> {
    %0 = tensor.empty(%rows) : tensor<?x2xf32>
    %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<?x2xf32>)
        -> tensor<?x2xf32>
    %2 = linalg.matmul ins(%h, %w : tensor<?x2xf32>, tensor<2x2xf32>)
        outs(%1 : tensor<?x2xf32>) -> tensor<?x2xf32>
    vector.print %i : index
    scf.yield %2 : tensor<?x2xf32>
  }
  return %y : tensor<?x2xf32>
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = tensor.cast %x : tensor<2x2xf32> to tensor<?x2xf32>
  %1 = call @repeat(%0) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %2 = tensor.cast %1 : tensor<?x2xf32> to tensor<*xf32>
  call @printMemrefF32(%2) : (tensor<*xf32>) -> ()
  return
}
