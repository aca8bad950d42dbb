// With all extents dynamic, each norm is one kernel with its neighbours.

// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower \
// RUN:   | FileCheck %s --implicit-check-not=loops
// RUN: postfuse-run %s --target=reference --entry=sample --output=%t.x.npy --output=%t.g.npy
// RUN: postfuse-run %s --entry=layer_norm --check --input=%t.x.npy --input=%t.x.npy --input=%t.g.npy
// RUN: postfuse-run %s --entry=rms_norm --check --input=%t.x.npy --input=%t.g.npy

!t = tensor<?x?x?xf32>
!rows = tensor<?x?x1xf32>
!channels = tensor<?xf32>

// CHECK-LABEL: @softmax(
// CHECK: kernel.reduce {{.*}} loops
func.func @softmax(%x: !t, %mask: !channels) -> tensor<?x?x?xf16> {
  %0 = postfuse.binary add %x, %mask : !t, !channels -> !t
  %1 = postfuse.reduce max %0 axes [2] : !t -> !rows
  %2 = postfuse.binary sub %0, %1 : !t, !rows -> !t
  %3 = postfuse.eltwise exp %2 : !t
  %4 = postfuse.reduce sum %3 axes [2] : !t -> !rows
  %5 = postfuse.binary div %3, %4 : !t, !rows -> !t
  %6 = postfuse.reorder %5 : !t -> tensor<?x?x?xf16>
  return %6 : tensor<?x?x?xf16>
}

// CHECK-LABEL: @layer_norm(
// CHECK: kernel.reduce {{.*}} loops
func.func @layer_norm(%x: !t, %residual: !t, %gain: !channels) -> !t {
  %last = arith.constant 2 : index
  %extent = tensor.dim %x, %last : !t
  %integer = arith.index_cast %extent : index to i64
  %wrapped = tensor.from_elements %integer : tensor<i64>
  %count = postfuse.cast %wrapped : tensor<i64> -> tensor<f32>
  %0 = postfuse.binary add %x, %residual : !t, !t -> !t
  %1 = postfuse.reduce sum %0 axes [2] : !t -> !rows
  %mean = postfuse.binary div %1, %count : !rows, tensor<f32> -> !rows
  %2 = postfuse.binary sub %0, %mean : !t, !rows -> !t
  %3 = postfuse.eltwise square %2 : !t
  %4 = postfuse.reduce sum %3 axes [2] : !t -> !rows
  %variance = postfuse.binary div %4, %count : !rows, tensor<f32> -> !rows
  %5 = postfuse.eltwise rsqrt %variance : !rows
  %6 = postfuse.binary mul %2, %5 : !t, !rows -> !t
  %7 = postfuse.binary mul %6, %gain : !t, !channels -> !t
  return %7 : !t
}

// CHECK-LABEL: @rms_norm(
// CHECK-SAME: "the function requires some channels"
// CHECK: kernel.reduce {{.*}} loops
func.func @rms_norm(%x: !t, %gain: !channels) -> !t attributes {postfuse.requires = {
    "some channels" = affine_set<()[s0, s1, s2, s3] : (s3 - 1 >= 0)>}} {
  %0 = postfuse.eltwise square %x : !t
  %1 = postfuse.reduce sum %0 axes [2] : !t -> !rows
  %2 = postfuse.eltwise rsqrt %1 : !rows
  %3 = postfuse.binary mul %x, %2 : !t, !rows -> !t
  %4 = postfuse.binary mul %3, %gain : !t, !channels -> !t
  %5 = postfuse.eltwise tanh %4 : !t
  return %5 : !t
}

// CHECK-LABEL: @norm_and_quantize_rows(
// CHECK: kernel.reduce {{.*}} loops
func.func @norm_and_quantize_rows(%x: !t) -> (tensor<?x?x?xi8>, !rows) {
  %0 = postfuse.eltwise square %x : !t
  %1 = postfuse.reduce sum %0 axes [2] : !t -> !rows
  %2 = postfuse.eltwise rsqrt %1 : !rows
  %3 = postfuse.binary mul %x, %2 : !t, !rows -> !t
  %4 = postfuse.eltwise abs %3 : !t
  %5 = postfuse.reduce max %4 axes [2] : !t -> !rows
  %scale = postfuse.eltwise linear %5 alpha 0.0078125 : !rows
  %6 = postfuse.reorder %3 output_scale(%scale : !rows) : !t -> tensor<?x?x?xi8>
  return %6, %scale : tensor<?x?x?xi8>, !rows
}

// CHECK-LABEL: @sample(
// CHECK-COUNT-2: kernel.map {{.*}} loops
func.func @sample(%x: tensor<2x3x37xf32>, %gain: tensor<37xf32>)
    -> (tensor<2x3x37xf32>, tensor<37xf32>) {
  return %x, %gain : tensor<2x3x37xf32>, tensor<37xf32>
}
