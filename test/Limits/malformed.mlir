// This op has no indexing maps. Upstream's verifier reads past their end, and
// crashes or complains by what it finds there. `not` fails on a crash. What
// the frames that crashed own is lost.

// RUN: env LSAN_OPTIONS=detect_leaks=0 not postfuse-run %s 2>&1 | FileCheck %s
// RUN: env LSAN_OPTIONS=detect_leaks=0 not postfuse-compile %s -o %t.pfm 2>&1 | FileCheck %s
// RUN: env LSAN_OPTIONS=detect_leaks=0 not postfuse-opt %s 2>&1 | FileCheck %s
// RUN: env LSAN_OPTIONS=detect_leaks=0 not postfuse-opt %s --split-input-file 2>&1 | FileCheck %s
// CHECK: error:

func.func @main(%a: tensor<2x2xi32>) {
  %0 = "linalg.matmul"(%a, %a, %a)
      <{indexing_maps = [], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%x: i32, %y: i32, %sum: i32):
      linalg.yield %sum : i32
  }) : (tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return
}
