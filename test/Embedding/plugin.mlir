// REQUIRES: plugin

// Without the plugin, mlir-opt does not know our ops.
// RUN: not mlir-opt %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: Dialect `postfuse' not found

// With it, it does what postfuse-opt does, also among upstream's passes.
// DEFINE: %{passes} = --pass-pipeline='builtin.module(cse,postfuse-optimize{fast-math},func.func(postfuse-lower))'
// RUN: postfuse-opt %s %{passes} -o %t.expected
// RUN: mlir-opt %s --load-dialect-plugin=%plugin %{passes} | diff %t.expected -
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   %{passes} | diff %t.expected -
// RUN: FileCheck %s --check-prefix=LOWERED < %t.expected
// LOWERED: kernel.contraction

// It reads our bytecode, and passes on our remarks.
// RUN: postfuse-opt %s --emit-bytecode \
// RUN:   | mlir-opt --load-dialect-plugin=%plugin --remarks-filter=postfuse \
// RUN:     --pass-pipeline='builtin.module(postfuse-optimize)' 2>&1 | FileCheck %s
// CHECK: remark: [Passed] fuse
// CHECK: postfuse.chain
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.eltwise relu

// The passes alone take upstream's dialects all the way.
// RUN: mlir-opt %project/examples/linalg-program.mlir --load-pass-plugin=%plugin \
// RUN:     --pass-pipeline='builtin.module(postfuse-to-llvm)' \
// RUN:   | mlir-runner -entry-point-result=void -shared-libs=%host_libraries \
// RUN:   | FileCheck %s --check-prefix=RUNS
// RUNS:      4.5, 0
// RUNS-NEXT: 10.5, 0

// RUN: not mlir-opt %s --load-dialect-plugin=%plugin 2>&1 \
// RUN:     --pass-pipeline='builtin.module(postfuse-to-runtime-calls{target=tpu})' \
// RUN:   | FileCheck %s --check-prefix=ERROR
// ERROR: expected the target cpu or vulkan, got 'tpu'

func.func @main(%x: tensor<4x8xf32>, %w: tensor<16x8xf32>) -> tensor<4x16xf32> {
  %0 = postfuse.inner_product %x, %w
      : tensor<4x8xf32>, tensor<16x8xf32> -> tensor<4x16xf32>
  %1 = postfuse.eltwise relu %0 : tensor<4x16xf32>
  return %1 : tensor<4x16xf32>
}
