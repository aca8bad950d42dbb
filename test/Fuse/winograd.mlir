// RUN: postfuse-opt %s --postfuse-winograd | FileCheck %s
// RUN: postfuse-opt %s --postfuse-optimize | FileCheck %s --check-prefix=PLAIN
// RUN: postfuse-run %s --entry=image --fast-math --check --explain-all \
// RUN:   | FileCheck %s --check-prefix=FAST
// RUN: postfuse-run %s --entry=line --fast-math --check
// RUN: postfuse-run %s --entry=volume --fast-math --check
// RUN: postfuse-run %s --entry=few_tiles --fast-math --explain-all \
// RUN:   | FileCheck %s --check-prefix=FEW

// PLAIN-NOT: wpc

// The last tile has two results to spare.
// CHECK-LABEL: @image(
// CHECK: postfuse.inner_product {{.*}} axes "nhuwpc,ocup->nhwpo"
// CHECK-SAME: -> tensor<?x14x4x6x40xf32>
// CHECK: postfuse.slice
// FAST: four results along the last axis share six products
func.func @image(%x: tensor<?x32x28x14xf32>,
    %w: tensor<40x32x5x3xf32> {postfuse.constant},
    %b: tensor<40xf32> {postfuse.constant}) -> tensor<?x40x14x14xf32> {
  %0 = postfuse.convolution %x, %w strides [2, 1] low [2, 1] high [2, 1]
      bias(%b : tensor<40xf32>)
      : tensor<?x32x28x14xf32>, tensor<40x32x5x3xf32> -> tensor<?x40x14x14xf32>
  %1 = postfuse.eltwise relu %0 : tensor<?x40x14x14xf32>
  return %1 : tensor<?x40x14x14xf32>
}

// CHECK-LABEL: @line(
// CHECK: axes "nwpc,ocp->nwpo"
func.func @line(%x: tensor<1x33x202xf32>, %w: tensor<32x33x3xf32>)
    -> tensor<1x32x200xf32> {
  %0 = postfuse.convolution %x, %w
      : tensor<1x33x202xf32>, tensor<32x33x3xf32> -> tensor<1x32x200xf32>
  return %0 : tensor<1x32x200xf32>
}

// CHECK-LABEL: @volume(
// CHECK: axes "ndhtuwpc,octup->ndhwpo"
func.func @volume(%x: tensor<1x32x5x6x8xf32>,
    %w: tensor<32x32x2x1x3xf32> {postfuse.constant}) -> tensor<1x32x4x6x8xf32> {
  %0 = postfuse.convolution %x, %w low [0, 0, 2]
      : tensor<1x32x5x6x8xf32>, tensor<32x32x2x1x3xf32> -> tensor<1x32x4x6x8xf32>
  return %0 : tensor<1x32x4x6x8xf32>
}

// CHECK-LABEL: @few_tiles(
// CHECK: postfuse.convolution
// FEW: it has too few tiles to pay for reading twice the weights
func.func @few_tiles(%x: tensor<1x32x9x9xf32>,
    %w: tensor<32x32x3x3xf32> {postfuse.constant}) -> tensor<1x32x7x7xf32> {
  %0 = postfuse.convolution %x, %w
      : tensor<1x32x9x9xf32>, tensor<32x32x3x3xf32> -> tensor<1x32x7x7xf32>
  return %0 : tensor<1x32x7x7xf32>
}
