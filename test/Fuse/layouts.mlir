// Where the channels of an intermediate tensor go last, and where they do not.

// RUN: postfuse-opt %s --postfuse-optimize | FileCheck %s
// RUN: postfuse-run %s --entry=group_norm --check --threads=3
// RUN: postfuse-run %s --entry=resized --check
// RUN: postfuse-run %s --entry=dense_block --check
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower | FileCheck %s --check-prefix=LOWER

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

!part = tensor<1x8x9x70xf32>
!two = tensor<1x16x9x70xf32>
!three = tensor<1x24x9x70xf32>

// The shorter concat has no buffer, and is read before the last part is stored.
// LOWER-LABEL: @dense_block(
// LOWER: %[[TWO:[0-9]+]] = kernel.contraction (%{{.*}}, %arg1, %{{.*}}) loops
// LOWER: kernel.map (%[[TWO]]) loops [1, 9, 70, 16]
// LOWER: : (tensor<1x24x9x70xf32,
// LOWER: kernel.contraction (%{{.*}}, %arg2, %[[TWO]]) loops
func.func @dense_block(%x: !part, %u: tensor<8x8x1x1xf32>, %v: tensor<8x16x1x1xf32>,
                       %w: tensor<8x24x1x1xf32>) -> !part {
  %0 = postfuse.convolution %x, %u : !part, tensor<8x8x1x1xf32> -> !part
  %1 = postfuse.convolution %0, %u : !part, tensor<8x8x1x1xf32> -> !part
  %2 = postfuse.concat %0, %1 axis 1 : !part, !part -> !two
  %3 = postfuse.eltwise relu %2 : !two
  %4 = postfuse.convolution %3, %v : !two, tensor<8x16x1x1xf32> -> !part
  %5 = postfuse.concat %0, %1, %4 axis 1 : !part, !part, !part -> !three
  %6 = postfuse.convolution %5, %w : !three, tensor<8x24x1x1xf32> -> !part
  return %6 : !part
}
