// RUN: postfuse-opt %s --postfuse-merge-products --remarks-filter=postfuse 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK <%t
// RUN: postfuse-run %s --entry=attention --check --explain | FileCheck %s --check-prefix=ATTENTION
// RUN: postfuse-run %s --entry=quantized --check --explain | FileCheck %s --check-prefix=ONE
// RUN: postfuse-run %s --entry=late_constants --check
// RUN: postfuse-run %s --entry=one_column --check

// The products of the heads read their operands in place.
// ATTENTION: Kernels in each call: 3
// ONE: Kernels in each call: 1

// CHECK-LABEL: func @attention
// CHECK:         %[[W:.*]] = postfuse.concat %arg1, %arg2, %arg3 axis 1
// CHECK:         %[[P:.*]] = postfuse.inner_product %arg0, %[[W]] {{.*}} -> tensor<?x24xi32>
// CHECK:         %[[B:.*]] = postfuse.concat %arg4, %arg5, %arg6 axis 0
// CHECK:         %[[S:.*]] = postfuse.binary add %[[P]], %[[B]]
// CHECK:         postfuse.slice %[[S]] offsets [0, 0]
// CHECK:         postfuse.slice %[[S]] offsets [0, 8]
// CHECK:         postfuse.slice %[[S]] offsets [0, 16]
// REMARK: 3 products of one source have the same post-ops, and become one kernel
func.func @attention(%x: tensor<?x5xi32>,
    %wq: tensor<5x8xi32> {postfuse.constant}, %wk: tensor<5x8xi32> {postfuse.constant},
    %wv: tensor<5x8xi32> {postfuse.constant}, %bq: tensor<8xi32> {postfuse.constant},
    %bk: tensor<8xi32> {postfuse.constant}, %bv: tensor<8xi32> {postfuse.constant})
    -> tensor<2x?x4xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x5xi32>
  %0 = postfuse.inner_product %x, %wq axes "mk,kn->mn" : tensor<?x5xi32>, tensor<5x8xi32> -> tensor<?x8xi32>
  %1 = postfuse.binary add %0, %bq : tensor<?x8xi32>, tensor<8xi32> -> tensor<?x8xi32>
  %q = postfuse.reshape %1 extents(%n) : tensor<?x8xi32> -> tensor<?x2x4xi32>
  %2 = postfuse.inner_product %x, %wk axes "mk,kn->mn" : tensor<?x5xi32>, tensor<5x8xi32> -> tensor<?x8xi32>
  %3 = postfuse.binary add %2, %bk : tensor<?x8xi32>, tensor<8xi32> -> tensor<?x8xi32>
  %k = postfuse.reshape %3 extents(%n) : tensor<?x8xi32> -> tensor<?x2x4xi32>
  %s = postfuse.inner_product %q, %k axes "mhd,nhd->hmn" : tensor<?x2x4xi32>, tensor<?x2x4xi32> -> tensor<2x?x?xi32>
  %4 = postfuse.inner_product %x, %wv axes "mk,kn->mn" : tensor<?x5xi32>, tensor<5x8xi32> -> tensor<?x8xi32>
  %5 = postfuse.binary add %4, %bv : tensor<?x8xi32>, tensor<8xi32> -> tensor<?x8xi32>
  %v = postfuse.reshape %5 extents(%n) : tensor<?x8xi32> -> tensor<?x2x4xi32>
  %y = postfuse.inner_product %s, %v axes "hmn,nhd->hmd" : tensor<2x?x?xi32>, tensor<?x2x4xi32> -> tensor<2x?x4xi32>
  return %y : tensor<2x?x4xi32>
}

// Widths differ, one scale is per tensor, and the scales are prepared in the call.
// CHECK-LABEL: func @quantized
// CHECK:         postfuse.inner_product {{.*}} -> tensor<3x10xf32>
// CHECK-NOT:     postfuse.inner_product
// REMARK: 2 products of one source
func.func @quantized(%x: tensor<3x7xui8>, %zero: tensor<ui8>, %scale: tensor<f32>,
    %a: tensor<6x7xi8> {postfuse.constant}, %b: tensor<4x7xi8> {postfuse.constant},
    %sa: tensor<6xf32> {postfuse.constant}, %sb: tensor<4xf32> {postfuse.constant},
    %ta: tensor<f32> {postfuse.constant}, %tb: tensor<4x1xf32> {postfuse.constant})
    -> (tensor<3x6xf32>, tensor<3x4xf32>) {
  %ra = postfuse.reshape %ta : tensor<f32> -> tensor<1x1xf32>
  %0 = postfuse.inner_product %x, %a source_zero_point(%zero : tensor<ui8>) weights_scale(%ra : tensor<1x1xf32>)
      : tensor<3x7xui8>, tensor<6x7xi8> -> tensor<3x6xf32>
  %1 = postfuse.inner_product %x, %b source_zero_point(%zero : tensor<ui8>) weights_scale(%tb : tensor<4x1xf32>)
      : tensor<3x7xui8>, tensor<4x7xi8> -> tensor<3x4xf32>
  %2 = postfuse.binary mul %scale, %sa : tensor<f32>, tensor<6xf32> -> tensor<6xf32>
  %3 = postfuse.binary mul %scale, %sb : tensor<f32>, tensor<4xf32> -> tensor<4xf32>
  %4 = postfuse.binary mul %1, %3 : tensor<3x4xf32>, tensor<4xf32> -> tensor<3x4xf32>
  %5 = postfuse.binary mul %0, %2 : tensor<3x6xf32>, tensor<6xf32> -> tensor<3x6xf32>
  return %5, %4 : tensor<3x6xf32>, tensor<3x4xf32>
}

// CHECK-LABEL: func @late_constants
// CHECK:         postfuse.inner_product
// CHECK-NOT:     postfuse.inner_product
func.func @late_constants(%x: tensor<3x2xi8>) -> (tensor<3x1xi32>, tensor<3x2xi32>) {
  %a = arith.constant dense<[[1, 2]]> : tensor<1x2xi8>
  %0 = postfuse.inner_product %x, %a : tensor<3x2xi8>, tensor<1x2xi8> -> tensor<3x1xi32>
  %b = arith.constant dense<[[3, 4], [5, 6]]> : tensor<2x2xi8>
  %c = postfuse.eltwise negate %b : tensor<2x2xi8>
  %1 = postfuse.inner_product %x, %c : tensor<3x2xi8>, tensor<2x2xi8> -> tensor<3x2xi32>
  return %0, %1 : tensor<3x1xi32>, tensor<3x2xi32>
}

// CHECK-LABEL: func @gated
// CHECK-NOT:     postfuse.concat
// REMARK: their results meet in one op, which would then need a kernel
func.func @gated(%x: tensor<3x7xf32>, %a: tensor<1x7xf32> {postfuse.constant},
    %b: tensor<1x7xf32> {postfuse.constant}) -> tensor<3x1xf32> {
  %0 = postfuse.inner_product %x, %a : tensor<3x7xf32>, tensor<1x7xf32> -> tensor<3x1xf32>
  %1 = postfuse.inner_product %x, %b : tensor<3x7xf32>, tensor<1x7xf32> -> tensor<3x1xf32>
  %2 = postfuse.binary mul %0, %1 : tensor<3x1xf32>, tensor<3x1xf32> -> tensor<3x1xf32>
  return %2 : tensor<3x1xf32>
}

// CHECK-LABEL: func @other_post_ops
// CHECK-NOT:     postfuse.concat
// REMARK: they differ at eltwise relu in more than constants
func.func @other_post_ops(%x: tensor<3x7xf32>, %a: tensor<4x7xf32> {postfuse.constant},
    %b: tensor<4x7xf32> {postfuse.constant}) -> (tensor<3x4xf32>, tensor<3x4xf32>) {
  %0 = postfuse.inner_product %x, %a : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %1 = postfuse.inner_product %x, %b : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %2 = postfuse.eltwise relu %0 : tensor<3x4xf32>
  %3 = postfuse.eltwise relu %1 alpha 0.5 : tensor<3x4xf32>
  return %2, %3 : tensor<3x4xf32>, tensor<3x4xf32>
}

// CHECK-LABEL: func @varying_weights
// CHECK-NOT:     postfuse.concat
// REMARK: they differ at inner_product in more than constants
func.func @varying_weights(%x: tensor<3x7xf32>, %a: tensor<4x7xf32>,
    %b: tensor<4x7xf32> {postfuse.constant}) -> (tensor<3x4xf32>, tensor<3x4xf32>) {
  %0 = postfuse.inner_product %x, %a : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %1 = postfuse.inner_product %x, %b : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  return %0, %1 : tensor<3x4xf32>, tensor<3x4xf32>
}

// Each sum ends the branches of two products that could be in different groups.
// CHECK-LABEL: func @constant_source
// CHECK-NOT:     postfuse.concat
// REMARK: it is computed once, and not in each call
func.func @constant_source(%x: tensor<3x7xf32> {postfuse.constant},
    %a: tensor<4x7xf32> {postfuse.constant}, %b: tensor<4x7xf32> {postfuse.constant})
    -> (tensor<3x4xf32>, tensor<3x4xf32>) {
  %0 = postfuse.inner_product %x, %a : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %1 = postfuse.inner_product %x, %b : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %2 = postfuse.eltwise tanh %1 : tensor<3x4xf32>
  %3 = postfuse.binary add %0, %2 : tensor<3x4xf32>, tensor<3x4xf32> -> tensor<3x4xf32>
  %4 = postfuse.inner_product %x, %b : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %5 = postfuse.inner_product %x, %a : tensor<3x7xf32>, tensor<4x7xf32> -> tensor<3x4xf32>
  %6 = postfuse.eltwise tanh %5 : tensor<3x4xf32>
  %7 = postfuse.binary add %4, %6 : tensor<3x4xf32>, tensor<3x4xf32> -> tensor<3x4xf32>
  return %3, %7 : tensor<3x4xf32>, tensor<3x4xf32>
}

// CHECK-LABEL: func @one_column
// CHECK:         postfuse.concat %arg1, %arg1
func.func @one_column(%x: tensor<3x7xf32>, %w: tensor<1x7xf32> {postfuse.constant},
    %a: tensor<1xf32> {postfuse.constant}, %b: tensor<1xf32> {postfuse.constant})
    -> (tensor<3x1xf32>, tensor<3x1xf32>) {
  %0 = postfuse.inner_product %x, %w bias(%a : tensor<1xf32>) : tensor<3x7xf32>, tensor<1x7xf32> -> tensor<3x1xf32>
  %1 = postfuse.inner_product %x, %w bias(%b : tensor<1xf32>) : tensor<3x7xf32>, tensor<1x7xf32> -> tensor<3x1xf32>
  return %0, %1 : tensor<3x1xf32>, tensor<3x1xf32>
}
