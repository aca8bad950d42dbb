// RUN: postfuse-opt %s --postfuse-raise | FileCheck %s

// CHECK-LABEL: @channels(
// CHECK-NEXT: %[[R:.*]] = postfuse.shuffle %arg0 axis 1 groups 3
// CHECK-NEXT: return %[[R]]
func.func @channels(%x: tensor<2x12x3x5xf32>) -> tensor<2x12x3x5xf32> {
  %0 = postfuse.reshape %x : tensor<2x12x3x5xf32> -> tensor<2x3x4x3x5xf32>
  %1 = postfuse.transpose %0 [0, 2, 1, 3, 4]
      : tensor<2x3x4x3x5xf32> -> tensor<2x4x3x3x5xf32>
  %2 = postfuse.reshape %1 : tensor<2x4x3x3x5xf32> -> tensor<2x12x3x5xf32>
  return %2 : tensor<2x12x3x5xf32>
}

// CHECK-LABEL: @merged_spatial_axes(
// CHECK-NEXT: %[[R:.*]] = postfuse.shuffle %arg0 axis 1 groups 3
// CHECK-NEXT: return %[[R]]
func.func @merged_spatial_axes(
    %x: tensor<2x12x3x5xf32>)
    -> tensor<2x12x3x5xf32> {
  %0 = postfuse.reshape %x : tensor<2x12x3x5xf32> -> tensor<2x3x4x15xf32>
  %1 = postfuse.transpose %0 [0, 2, 1, 3]
      : tensor<2x3x4x15xf32> -> tensor<2x4x3x15xf32>
  %2 = postfuse.reshape %1 : tensor<2x4x3x15xf32> -> tensor<2x12x3x5xf32>
  return %2 : tensor<2x12x3x5xf32>
}

// CHECK-LABEL: @across_axes(
// CHECK-NOT: shuffle
// CHECK: return
func.func @across_axes(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %0 = postfuse.reshape %x : tensor<4x6xf32> -> tensor<2x2x6xf32>
  %1 = postfuse.transpose %0 [0, 2, 1] : tensor<2x2x6xf32> -> tensor<2x6x2xf32>
  %2 = postfuse.reshape %1 : tensor<2x6x2xf32> -> tensor<4x6xf32>
  return %2 : tensor<4x6xf32>
}

// CHECK-LABEL: @distant_axes(
// CHECK-NOT: shuffle
// CHECK: return
func.func @distant_axes(%x: tensor<24xf32>) -> tensor<24xf32> {
  %0 = postfuse.reshape %x : tensor<24xf32> -> tensor<2x3x4xf32>
  %1 = postfuse.transpose %0 [2, 1, 0] : tensor<2x3x4xf32> -> tensor<4x3x2xf32>
  %2 = postfuse.reshape %1 : tensor<4x3x2xf32> -> tensor<24xf32>
  return %2 : tensor<24xf32>
}
