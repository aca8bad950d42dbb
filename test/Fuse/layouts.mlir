// Where the channels of an intermediate tensor go last, and where they do not.

// RUN: postfuse-opt %s --postfuse-optimize | FileCheck %s
// RUN: postfuse-run %s --entry=group_norm --check --threads=3
// RUN: postfuse-run %s --entry=resized --check

!image = tensor<2x12x9x7xf32>
!groups = tensor<2x3x252xf32>
!tops = tensor<2x3x1xf32>

// PyTorch exports a norm of groups with the channels of a group and the pixels
// as one axis. The convolution before it still stores its channels last.
// CHECK-LABEL: @group_norm(
// CHECK: %[[STORED:.*]] = postfuse.chain
// CHECK: postfuse.inner_product
// CHECK: postfuse.yield {{.*}} : tensor<2x12x9x7xf32, #postfuse.tag<"acdb">>
// CHECK: postfuse.chain
// CHECK-NEXT: postfuse.reshape %[[STORED]]
// CHECK-NEXT: postfuse.reduce
func.func @group_norm(%x: !image, %w: tensor<12x12x1x1xf32>) -> !image {
  %0 = postfuse.convolution %x, %w : !image, tensor<12x12x1x1xf32> -> !image
  %1 = postfuse.reshape %0 : !image -> !groups
  %2 = postfuse.reduce max %1 axes [2] : !groups -> !tops
  %3 = postfuse.binary sub %1, %2 : !groups, !tops -> !groups
  %4 = postfuse.reshape %3 : !groups -> !image
  %5 = postfuse.convolution %4, %w : !image, tensor<12x12x1x1xf32> -> !image
  return %5 : !image
}

// A result has its channels first, so the small tensor is the one to transpose.
// CHECK-LABEL: @resized(
// CHECK-NOT: #postfuse.tag
// CHECK: return
func.func @resized(%x: !image, %w: tensor<12x12x1x1xf32>) -> tensor<2x12x9x4xf32> {
  %at = arith.constant dense<[[[[0, 0, 3, 6]]]]> : tensor<1x1x1x4xi32>
  %0 = postfuse.convolution %x, %w : !image, tensor<12x12x1x1xf32> -> !image
  %1 = postfuse.gather %0, %at axis 3 : !image, tensor<1x1x1x4xi32> -> tensor<2x12x9x4xf32>
  return %1 : tensor<2x12x9x4xf32>
}
