// The passes find functions of any dialect, in modules at any depth.

// RUN: postfuse-opt %s --postfuse-optimize | FileCheck %s
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower | FileCheck %s --check-prefix=KERNEL
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-to-linalg | FileCheck %s --check-prefix=LINALG --implicit-check-not=postfuse
// RUN: postfuse-opt %s --postfuse-import --postfuse-to-runtime-calls | FileCheck %s --check-prefix=CALLS

// A pipeline may still be anchored on one kind of function.
// RUN: postfuse-opt %s --pass-pipeline='builtin.module(postfuse-import,ml_program.func(postfuse-canonicalize,postfuse-fuse))' \
// RUN:   | FileCheck %s --check-prefix=ANCHORED

// CHECK-LABEL: ml_program.func public @other_dialect
// CHECK:      postfuse.chain
// CHECK-NEXT:   postfuse.binary add
// CHECK-NEXT:   postfuse.eltwise relu
// KERNEL-LABEL: @other_dialect
// KERNEL-SAME: kernel.symbols
// KERNEL: kernel.map
// LINALG-LABEL: @other_dialect
// LINALG: linalg.generic
// CALLS-LABEL: @other_dialect
// CALLS-NEXT: call @postfuse_part_
// ANCHORED-LABEL: @other_dialect
// ANCHORED: postfuse.chain
// ANCHORED-NOT: postfuse.chain
ml_program.func public @other_dialect(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %y : tensor<?xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %relu = postfuse.binary max %sum, %zero : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  ml_program.return %relu : tensor<?xf32>
}

// In a graph region, a use may come before its definition.
// CHECK-LABEL: @unordered
// CHECK:      postfuse.chain
// CHECK-NEXT:   postfuse.eltwise exp
// CHECK-NEXT:   postfuse.eltwise tanh
// KERNEL-LABEL: @unordered
// KERNEL: kernel.map
// LINALG-LABEL: @unordered
// LINALG-SAME: tensor<3x2xf32>
// CALLS-LABEL: @unordered
// CALLS-NEXT: call @postfuse_part_
ml_program.subgraph private @unordered(%x: tensor<2x3xf32, #postfuse.tag<"ba">>) -> tensor<2x3xf32> {
  %tanh = postfuse.eltwise tanh %exp : tensor<2x3xf32>
  %exp = postfuse.eltwise exp %x : tensor<2x3xf32, #postfuse.tag<"ba">> -> tensor<2x3xf32>
  ml_program.output %tanh : tensor<2x3xf32>
}

module @outer {
  module @inner {
    // CHECK-LABEL: func.func @nested
    // CHECK:      postfuse.chain
    // CHECK-NEXT:   postfuse.inner_product
    // CHECK:        postfuse.eltwise exp
    // KERNEL-LABEL: @nested
    // KERNEL: kernel.contraction
    // LINALG-LABEL: @nested
    // LINALG: linalg.generic
    // CALLS-LABEL: @nested
    // CALLS-NEXT: call @postfuse_part_
    func.func @nested(%x: tensor<2x5xf32>, %w: tensor<5x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x3xf32> {
      %product = linalg.matmul ins(%x, %w : tensor<2x5xf32>, tensor<5x3xf32>) outs(%b : tensor<2x3xf32>) -> tensor<2x3xf32>
      %exp = math.exp %product : tensor<2x3xf32>
      return %exp : tensor<2x3xf32>
    }
  }
}
