// Three stored files hold this function, and are never written again: one from
// before the dialect had a version, one of version 1, and a copy of that whose
// version says 99.

// RUN: postfuse-opt %S/../Released/Inputs/unversioned.mlirbc | FileCheck %s
// RUN: postfuse-opt %S/../Released/Inputs/version1.mlirbc | FileCheck %s
// RUN: postfuse-opt %s --emit-bytecode | postfuse-opt | FileCheck %s
// RUN: not postfuse-opt %S/Inputs/version99.mlirbc 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEWER
// RUN: not postfuse-run %S/Inputs/version99.mlirbc 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NEWER

// NEWER: expected bytecode of the postfuse dialect up to version 1, got version 99

// CHECK: tensor<3x4xi8, #postfuse.tag<"aB2b">> {postfuse.constant}
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 bias(%arg2 : tensor<3xi32>)
// CHECK-NEXT: postfuse.shift right %{{.*}} by 3 rounding half_even
// CHECK-NEXT: postfuse.eltwise leading_zeros
// CHECK-NEXT: postfuse.binary ge
func.func @main(%x: tensor<?x4xui8>,
    %w: tensor<3x4xi8, #postfuse.tag<"aB2b">> {postfuse.constant},
    %b: tensor<3xi32>) -> tensor<?x3xi1> {
  %y = postfuse.chain -> tensor<?x3xi1> {
    %0 = postfuse.inner_product %x, %w bias(%b : tensor<3xi32>)
        : tensor<?x4xui8>, tensor<3x4xi8, #postfuse.tag<"aB2b">>
        -> tensor<?x3xi32>
    %1 = postfuse.shift right %0 by 3 rounding half_even : tensor<?x3xi32>
    %2 = postfuse.eltwise leading_zeros %1 : tensor<?x3xi32>
    %3 = postfuse.binary ge %2, %b
        : tensor<?x3xi32>, tensor<3xi32> -> tensor<?x3xi1>
    postfuse.yield %3 : tensor<?x3xi1>
  }
  return %y : tensor<?x3xi1>
}
