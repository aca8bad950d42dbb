// Zeros that the loops of a product or a reduction cannot reach are cleared.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-run %s --entry=transposed --check
// RUN: postfuse-run %s --entry=shuffled_twice_padded --check
// RUN: postfuse-run %s --entry=reduced --check
// RUN: postfuse-run %s --entry=op_after --check

!x = tensor<5x9xf32>
!w = tensor<6x9xf32>
!y = tensor<5x6xf32>
!t = tensor<6x5xf32>
!padded = tensor<8x5xf32>

// CHECK-LABEL: @transposed(
// CHECK: %[[CHAIN:.*]] = postfuse.chain
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.transpose
// CHECK-NEXT: postfuse.pad
// CHECK: return %[[CHAIN]]
func.func @transposed(%x: !x, %w: !w) -> !padded {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.transpose %0 [1, 0] : !y -> !t
  %2 = postfuse.pad %1 with %zero low [1, 0] : !t, tensor<f32> -> !padded
  return %2 : !padded
}

// CHECK-LABEL: @shuffled_twice_padded(
// CHECK: %[[CHAIN:.*]] = postfuse.chain
// CHECK-NEXT: postfuse.inner_product
// CHECK: return %[[CHAIN]]
func.func @shuffled_twice_padded(%x: !x, %w: !w) -> tensor<7x2x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.shuffle %0 axis 1 groups 2 : !y
  %2 = postfuse.pad %1 with %zero low [0, 0] : !y, tensor<f32> -> tensor<5x8xf32>
  %3 = postfuse.reshape %2 : tensor<5x8xf32> -> tensor<5x2x4xf32>
  %4 = postfuse.pad %3 with %zero low [2, 0, 0]
      : tensor<5x2x4xf32>, tensor<f32> -> tensor<7x2x4xf32>
  return %4 : tensor<7x2x4xf32>
}

// CHECK-LABEL: @reduced(
// CHECK: %[[CHAIN:.*]] = postfuse.chain
// CHECK-NEXT: postfuse.reduce
// CHECK-NEXT: postfuse.binary
// CHECK-NEXT: postfuse.pad
// CHECK: return %[[CHAIN]]
func.func @reduced(%x: tensor<?x9xf32>) -> tensor<?x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %first = arith.constant 0 : index
  %rows = tensor.dim %x, %first : tensor<?x9xf32>
  %0 = postfuse.reduce max %x axes [1] : tensor<?x9xf32> -> tensor<?x1xf32>
  %1 = postfuse.binary sub %x, %0
      : tensor<?x9xf32>, tensor<?x1xf32> -> tensor<?x9xf32>
  %2 = postfuse.pad %1 with %zero low [0, 3] extents(%rows)
      : tensor<?x9xf32>, tensor<f32> -> tensor<?x16xf32>
  return %2 : tensor<?x16xf32>
}

// CHECK-LABEL: @negative_zero(
// CHECK: %[[PRODUCT:.*]] = postfuse.inner_product
// CHECK-NEXT: postfuse.chain
func.func @negative_zero(%x: !x, %w: !w) -> !padded {
  %zero = arith.constant dense<-0.0> : tensor<f32>
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.transpose %0 [1, 0] : !y -> !t
  %2 = postfuse.pad %1 with %zero low [0, 0] : !t, tensor<f32> -> !padded
  return %2 : !padded
}

// The padding is no longer zero where it is stored.
// CHECK-LABEL: @op_after(
// CHECK: %[[PRODUCT:.*]] = postfuse.inner_product
// CHECK-NEXT: postfuse.chain
func.func @op_after(%x: !x, %w: !w) -> !padded {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.transpose %0 [1, 0] : !y -> !t
  %2 = postfuse.pad %1 with %zero low [0, 0] : !t, tensor<f32> -> !padded
  %3 = postfuse.eltwise logistic %2 : !padded
  return %3 : !padded
}

// CHECK-LABEL: @reduced_and_transposed(
// CHECK: postfuse.reduce
// CHECK: postfuse.chain
// CHECK-NEXT: postfuse.pad
// CHECK-NEXT: postfuse.transpose
func.func @reduced_and_transposed(%x: !y) -> !padded {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.reduce max %x axes [0] : !y -> tensor<1x6xf32>
  %1 = postfuse.binary sub %x, %0 : !y, tensor<1x6xf32> -> !y
  %2 = postfuse.pad %1 with %zero low [0, 0] : !y, tensor<f32> -> tensor<5x8xf32>
  %3 = postfuse.transpose %2 [1, 0] : tensor<5x8xf32> -> !padded
  return %3 : !padded
}
