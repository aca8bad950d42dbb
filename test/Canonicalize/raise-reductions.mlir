// RUN: postfuse-opt %s --postfuse-raise | FileCheck %s

// CHECK-LABEL: @sums(
// CHECK-NEXT: postfuse.reduce sum %arg0 axes [0, 2]
// CHECK-NEXT: return
func.func @sums(%x: tensor<?x3x4xf32>) -> tensor<1x3x1xf32> {
  %0 = postfuse.reduce sum %x axes [2] : tensor<?x3x4xf32> -> tensor<?x3x1xf32>
  %1 = postfuse.reduce sum %0 axes [0] : tensor<?x3x1xf32> -> tensor<1x3x1xf32>
  return %1 : tensor<1x3x1xf32>
}

// CHECK-LABEL: @rounded_between(
// CHECK-COUNT-2: postfuse.reduce sum
func.func @rounded_between(%x: tensor<3x4xf16>) -> tensor<1x1xf16> {
  %0 = postfuse.reduce sum %x axes [1] : tensor<3x4xf16> -> tensor<3x1xf16>
  %1 = postfuse.reduce sum %0 axes [0] : tensor<3x1xf16> -> tensor<1x1xf16>
  return %1 : tensor<1x1xf16>
}

// CHECK-LABEL: @bounded(
// CHECK-NEXT: %[[R:.*]] = postfuse.reduce max %arg0 axes [0, 1]
// CHECK-NEXT: postfuse.binary max %[[R]], %arg1
// CHECK-NEXT: return
func.func @bounded(%x: tensor<3x4xf32>, %low: tensor<f32>) -> tensor<1x1xf32> {
  %0 = postfuse.reduce max %x axes [1] : tensor<3x4xf32> -> tensor<3x1xf32>
  %1 = postfuse.binary max %0, %low : tensor<3x1xf32>, tensor<f32> -> tensor<3x1xf32>
  %2 = postfuse.reduce max %1 axes [0] : tensor<3x1xf32> -> tensor<1x1xf32>
  return %2 : tensor<1x1xf32>
}

// With no rows, the result is not the bound.
// CHECK-LABEL: @perhaps_empty(
// CHECK-COUNT-2: postfuse.reduce max
func.func @perhaps_empty(%x: tensor<?x4xf32>, %low: tensor<f32>) -> tensor<1x1xf32> {
  %0 = postfuse.reduce max %x axes [1] : tensor<?x4xf32> -> tensor<?x1xf32>
  %1 = postfuse.binary max %0, %low : tensor<?x1xf32>, tensor<f32> -> tensor<?x1xf32>
  %2 = postfuse.reduce max %1 axes [0] : tensor<?x1xf32> -> tensor<1x1xf32>
  return %2 : tensor<1x1xf32>
}
