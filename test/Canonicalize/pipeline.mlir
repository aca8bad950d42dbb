// RUN: postfuse-opt %s --postfuse-canonicalize | FileCheck %s
// RUN: postfuse-opt %s --postfuse-canonicalize="fast-math force-shift-to-linear" \
// RUN:   | FileCheck %s --check-prefix=OPTIONS

// CHECK-LABEL: @layer(
// CHECK-NEXT: inner_product %arg0, %arg1 axes "mk,nk->mn" bias(%arg2
// CHECK-NEXT: eltwise linear
// CHECK-NEXT: reorder
// CHECK-NEXT: return
func.func @layer(%x: tensor<4x16xui8>, %w: tensor<8x16xi8>, %b: tensor<8xi32>)
    -> tensor<4x8xi8> {
  %amount = arith.constant dense<12> : tensor<4x8xi32>
  %low = arith.constant dense<-128> : tensor<i32>
  %high = arith.constant dense<127> : tensor<i32>
  %0 = postfuse.cast %x : tensor<4x16xui8> -> tensor<4x16xi32>
  %1 = postfuse.transpose %w [1, 0] : tensor<8x16xi8> -> tensor<16x8xi8>
  %2 = postfuse.cast %1 : tensor<16x8xi8> -> tensor<16x8xi32>
  %3 = postfuse.broadcast %b : tensor<8xi32> -> tensor<4x8xi32>
  %4 = postfuse.inner_product %0, %2 axes "mk,kn->mn" bias(%3 : tensor<4x8xi32>)
      : tensor<4x16xi32>, tensor<16x8xi32> -> tensor<4x8xi32>
  %5 = postfuse.shift right %4 by %amount : tensor<4x8xi32>, tensor<4x8xi32>
  %6 = postfuse.binary max %5, %low
      : tensor<4x8xi32>, tensor<i32> -> tensor<4x8xi32>
  %7 = postfuse.binary min %6, %high
      : tensor<4x8xi32>, tensor<i32> -> tensor<4x8xi32>
  %8 = postfuse.cast %7 : tensor<4x8xi32> -> tensor<4x8xi8>
  return %8 : tensor<4x8xi8>
}

// CHECK-LABEL: @options(
// CHECK: postfuse.shift
// CHECK: postfuse.binary div
// OPTIONS-LABEL: @options(
// OPTIONS-NEXT: eltwise linear
// OPTIONS-NEXT: cast
// OPTIONS-NEXT: eltwise linear {{.*}} fast
func.func @options(%x: tensor<?xi32>) -> tensor<?xf32> {
  %three = arith.constant dense<3.0> : tensor<f32>
  %0 = postfuse.shift right %x by 4 : tensor<?xi32>
  %1 = postfuse.cast %0 : tensor<?xi32> -> tensor<?xf32>
  %2 = postfuse.binary div %1, %three
      : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// Ops of other dialects are neither folded, merged nor erased, and a chain is
// left as fusion made it.
// CHECK-LABEL: @foreign_ops_and_chains(
// CHECK-COUNT-2: arith.addi
// CHECK: postfuse.chain
// CHECK-NEXT: postfuse.shift
func.func @foreign_ops_and_chains(%x: tensor<4xi8>) -> tensor<4xi8> {
  %zero = arith.constant 0 : index
  %0 = arith.addi %zero, %zero : index
  %1 = arith.addi %zero, %zero : index
  %2 = postfuse.chain -> tensor<4xi8> {
    %3 = postfuse.shift right %x by 1 : tensor<4xi8>
    postfuse.yield %3 : tensor<4xi8>
  }
  return %2 : tensor<4xi8>
}
