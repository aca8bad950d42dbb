// How the windows of a convolution or a pooling reach an argument.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-run %s --entry=channels_first --check
// RUN: postfuse-run %s --entry=three_bytes --check
// RUN: postfuse-run %s --entry=one_tap --check
// RUN: postfuse-run %s --entry=two_outputs_each --check
// RUN: postfuse-run %s --entry=padded_in_place --check --threads=3

// A copy puts the channels last, although there is no padding.
// CHECK-LABEL: @channels_first(
// CHECK: %[[LAST:.*]] = postfuse.reorder %arg0 {{.*}} -> tensor<2x24x9x?xf32, #postfuse.tag<"acdb">>
// CHECK: postfuse.chain
// CHECK-NEXT: postfuse.transpose %[[LAST]]
func.func @channels_first(%x: tensor<2x24x9x?xf32>) -> tensor<2x24x4x?xf32> {
  %0 = postfuse.pool max %x sizes [3, 1] strides [2, 1]
      : tensor<2x24x9x?xf32> -> tensor<2x24x4x?xf32>
  return %0 : tensor<2x24x4x?xf32>
}

// Rows of 3 pixels of 3 bytes become rows of 4 pixels.
// CHECK-LABEL: @three_bytes(
// CHECK: postfuse.window {{.*}} sizes [3, 4] strides [2, 2]
func.func @three_bytes(%x: tensor<1x3x20x21xui8>,
    %w: tensor<8x3x3x3xi8> {postfuse.constant}) -> tensor<1x8x10x11xi32> {
  %zero = arith.constant dense<7> : tensor<ui8>
  %0 = postfuse.convolution %x, %w strides [2, 2] low [1, 1] high [1, 1]
      source_zero_point(%zero : tensor<ui8>)
      : tensor<1x3x20x21xui8>, tensor<8x3x3x3xi8> -> tensor<1x8x10x11xi32>
  return %0 : tensor<1x8x10x11xi32>
}

// The plan pads each of these, and the CPU reads the arguments instead. Some
// windows of the last have no tap inside.
#last = #postfuse.tag<"acdb">
!floats = tensor<2x40x13x17xf32, #last>
!bytes = tensor<2x70x13x17xi8, #last>
!same = tensor<2x40x13x17xf32, #last>
!halved = tensor<2x70x7x9xi32, #last>
!pooled = tensor<2x70x7x8xi8, #last>
!wider = tensor<2x40x15x17xf32, #last>

// CHECK-LABEL: @padded_in_place(
// CHECK-COUNT-4: postfuse.pad
func.func @padded_in_place(%x: !floats, %b: !bytes,
    %w: tensor<40x1x5x3xf32> {postfuse.constant},
    %v: tensor<70x1x3x3xi8> {postfuse.constant})
    -> (!same, !halved, !pooled, !wider) {
  %zero = arith.constant dense<-5> : tensor<i8>
  %0 = postfuse.convolution %x, %w groups 40 dilations [1, 2] low [2, 1] high [2, 3]
      : !floats, tensor<40x1x5x3xf32> -> !same
  %1 = postfuse.convolution %b, %v groups 70 strides [2, 2] low [1, 1] high [1, 1]
      source_zero_point(%zero : tensor<i8>) : !bytes, tensor<70x1x3x3xi8> -> !halved
  %2 = postfuse.pool max %b sizes [2, 3] strides [2, 2] high [1, 0] : !bytes -> !pooled
  %3 = postfuse.pool sum %x sizes [2, 1] low [3, 0] : !floats -> !wider
  return %0, %1, %2, %3 : !same, !halved, !pooled, !wider
}

// One tap needs no reduction, and so joins the kernel before it.
// CHECK-LABEL: @one_tap(
// CHECK: postfuse.inner_product
// CHECK-NOT: postfuse.yield
// CHECK: postfuse.binary mul
// CHECK-NOT: postfuse.reduce
// CHECK: return
func.func @one_tap(%x: tensor<1x8x5x6xf32>, %w: tensor<20x8x1x1xf32>,
                   %gains: tensor<20x1x1x1xf32>) -> tensor<1x20x5x6xf32> {
  %0 = postfuse.convolution %x, %w
      : tensor<1x8x5x6xf32>, tensor<20x8x1x1xf32> -> tensor<1x20x5x6xf32>
  %1 = postfuse.convolution %0, %gains groups 20
      : tensor<1x20x5x6xf32>, tensor<20x1x1x1xf32> -> tensor<1x20x5x6xf32>
  return %1 : tensor<1x20x5x6xf32>
}

// The channels are the last axis of the terms, after the outputs of each.
// CHECK-LABEL: @two_outputs_each(
// CHECK: postfuse.reduce sum {{.*}} : tensor<1x9x14x3x3x2x24xf32>
func.func @two_outputs_each(%x: tensor<1x24x11x16xf32>, %w: tensor<48x1x3x3xf32>,
                            %b: tensor<48xf32>) -> tensor<1x48x9x14xf32> {
  %0 = postfuse.convolution %x, %w groups 24 bias(%b : tensor<48xf32>)
      : tensor<1x24x11x16xf32>, tensor<48x1x3x3xf32> -> tensor<1x48x9x14xf32>
  return %0 : tensor<1x48x9x14xf32>
}
