// Upstream recognises what a plain product becomes.
// RUN: postfuse-opt %s --postfuse-to-linalg \
// RUN:   | mlir-opt --linalg-specialize-generic-ops \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

// CHECK-LABEL: @f32
// CHECK: linalg.matmul
func.func @f32(%x: tensor<?x8xf32>, %w: tensor<8x4xf32>) -> tensor<?x4xf32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn" : tensor<?x8xf32>, tensor<8x4xf32> -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: @narrow_floats
// CHECK: linalg.batch_matmul
func.func @narrow_floats(%x: tensor<2x3x8xbf16>, %w: tensor<2x8x4xf16>) -> tensor<2x3x4xf32> {
  %0 = postfuse.inner_product %x, %w axes "bmk,bkn->bmn" : tensor<2x3x8xbf16>, tensor<2x8x4xf16> -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @one_row
// CHECK: linalg.matmul
func.func @one_row(%x: tensor<1x8xf32>, %w: tensor<8x4xf32>) -> tensor<1x4xf32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn" : tensor<1x8xf32>, tensor<8x4xf32> -> tensor<1x4xf32>
  return %0 : tensor<1x4xf32>
}

// CHECK-LABEL: @integers
// CHECK: linalg.matmul
func.func @integers(%x: tensor<3x8xi8>, %w: tensor<8x4xi8>) -> tensor<3x4xi32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn" : tensor<3x8xi8>, tensor<8x4xi8> -> tensor<3x4xi32>
  return %0 : tensor<3x4xi32>
}
