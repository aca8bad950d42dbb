// Products that one kernel cannot express become several graph ops.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fuse --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: postfuse-run %s --check --entry=wide_sum
// RUN: postfuse-run %s --check --entry=zero_points_in_groups
// RUN: postfuse-run %s --check --entry=zero_point_per_term
// RUN: postfuse-run %s --check --entry=quantized_constant_on_the_left
// RUN: postfuse-run %s --check --entry=groups_on_both_sides
// RUN: postfuse-run %s --check --entry=scaled_groups
// RUN: postfuse-run %s --check --entry=groups_of_columns
// RUN: postfuse-run %s --check --entry=extreme_zero_points

!x = tensor<4x8xui8>
!w = tensor<6x8xi8>

// CHECK-LABEL: @wide_sum(
// CHECK-NEXT: postfuse.chain
// CHECK: postfuse.binary mul {{.*}} -> tensor<4x6x8xi64>
// CHECK-NEXT: postfuse.reduce sum
// CHECK-NOT: postfuse.chain
// REMARK: a contraction does not sum in 64 bits
func.func @wide_sum(%x: !x, %w: !w) -> tensor<4x6xi64> {
  %0 = postfuse.inner_product %x, %w : !x, !w -> tensor<4x6xi64>
  return %0 : tensor<4x6xi64>
}

// CHECK-LABEL: @zero_points_in_groups(
// CHECK: postfuse.reduce sum {{.*}} -> tensor<4x2x1xi32>
// CHECK-DAG: postfuse.inner_product %{{.*}}, %arg2 {{.*}}: tensor<4x2xi32>, tensor<6x2xi8>
// CHECK-DAG: postfuse.inner_product %arg0, %arg1
// CHECK: postfuse.binary sub
// REMARK: a second product compensates for the zero point of the weights
func.func @zero_points_in_groups(%x: !x, %w: !w, %z: tensor<6x2xi8>) -> tensor<4x6xi32> {
  %0 = postfuse.inner_product %x, %w weights_zero_point(%z : tensor<6x2xi8>)
      : !x, !w -> tensor<4x6xi32>
  return %0 : tensor<4x6xi32>
}

// CHECK-LABEL: @two_zero_points_dynamic_depth(
// CHECK: postfuse.reduce sum {{.*}} -> tensor<4x1xi32>
// CHECK: postfuse.inner_product %arg0, %arg1 {{.*}}source_zero_point(%arg2 : tensor<ui8>) :
// CHECK: postfuse.binary sub
// REMARK: a second product compensates for the zero point of the weights: {{.*}} static number of terms
func.func @two_zero_points_dynamic_depth(%x: tensor<4x?xui8>, %w: tensor<6x?xi8>,
    %zx: tensor<ui8>, %zw: tensor<6x1xi8>) -> tensor<4x6xi32> {
  %0 = postfuse.inner_product %x, %w source_zero_point(%zx : tensor<ui8>)
      weights_zero_point(%zw : tensor<6x1xi8>)
      : tensor<4x?xui8>, tensor<6x?xi8> -> tensor<4x6xi32>
  return %0 : tensor<4x6xi32>
}

// CHECK-LABEL: @zero_point_per_term(
// CHECK-NEXT: %[[CENTRED:.*]] = postfuse.reorder %arg0 {{.*}} -> tensor<4x8xi16>
// CHECK-NEXT: postfuse.inner_product %[[CENTRED]], %arg1 :
// REMARK: its zero point varies along a summed axis
func.func @zero_point_per_term(%x: !x, %w: !w, %z: tensor<8xui8>) -> tensor<4x6xi32> {
  %0 = postfuse.inner_product %x, %w source_zero_point(%z : tensor<8xui8>)
      : !x, !w -> tensor<4x6xi32>
  return %0 : tensor<4x6xi32>
}

// CHECK-LABEL: @quantized_constant_on_the_left(
// CHECK-NEXT: postfuse.inner_product %arg1, %arg0 axes "nk,mk->mn" weights_scale(%arg2
// REMARK: a contraction dequantizes only its weights
func.func @quantized_constant_on_the_left(%w: !w {postfuse.constant}, %x: tensor<4x8xf32>,
                                          %s: tensor<6x2xf32>) -> tensor<6x4xf32> {
  %0 = postfuse.inner_product %w, %x source_scale(%s : tensor<6x2xf32>)
      : !w, tensor<4x8xf32> -> tensor<6x4xf32>
  return %0 : tensor<6x4xf32>
}

// CHECK-LABEL: @zero_point_per_column(
// CHECK-NEXT: postfuse.inner_product %arg0, %arg1 weights_zero_point
// CHECK-NEXT: return
func.func @zero_point_per_column(%x: !x, %w: !w, %z: tensor<6x1xi8>) -> tensor<4x6xi32> {
  %0 = postfuse.inner_product %x, %w weights_zero_point(%z : tensor<6x1xi8>)
      : !x, !w -> tensor<4x6xi32>
  return %0 : tensor<4x6xi32>
}

// CHECK-LABEL: @groups_on_both_sides(
// CHECK: postfuse.inner_product %arg0, %arg2 axes "mk,kn->mn" :
func.func @groups_on_both_sides(
    %x: tensor<4x24xui8>,
    %zx: tensor<2xui8>,
    %w: tensor<24x5xi8>,
    %zw: tensor<3x5xi8>)
    -> tensor<4x5xi32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn"
      source_zero_point(%zx : tensor<2xui8>)
      weights_zero_point(%zw : tensor<3x5xi8>)
      : tensor<4x24xui8>, tensor<24x5xi8> -> tensor<4x5xi32>
  return %0 : tensor<4x5xi32>
}

// CHECK-LABEL: @scaled_groups(
// CHECK: postfuse.binary sub
// CHECK-COUNT-2: input_scale
// CHECK: postfuse.binary add
func.func @scaled_groups(
    %x: tensor<2x4x24xui8>,
    %sx: tensor<2x4x1xf32>,
    %w: tensor<24x6xi8>,
    %zw: tensor<3x6xi8>,
    %s: tensor<2xf32>,
    %b: tensor<2xf16>)
    -> tensor<6x4x2xf32> {
  %0 = postfuse.inner_product %x, %w axes "bmk,kn->nmb"
      bias(%b : tensor<2xf16>)
      source_scale(%sx : tensor<2x4x1xf32>)
      weights_scale(%s : tensor<2xf32>)
      weights_zero_point(%zw : tensor<3x6xi8>)
      : tensor<2x4x24xui8>, tensor<24x6xi8> -> tensor<6x4x2xf32>
  return %0 : tensor<6x4x2xf32>
}

// CHECK-LABEL: @groups_of_columns(
// CHECK-NEXT: postfuse.reorder %arg1 input_zero_point
func.func @groups_of_columns(
    %x: tensor<4x24xui8>, %w: tensor<24x6xi8>, %zw: tensor<3x2xi8>)
    -> tensor<4x6xi32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn"
      weights_zero_point(%zw : tensor<3x2xi8>)
      : tensor<4x24xui8>, tensor<24x6xi8> -> tensor<4x6xi32>
  return %0 : tensor<4x6xi32>
}

// Subtracting a zero point wraps, and does not saturate.
// CHECK-LABEL: @extreme_zero_points(
func.func @extreme_zero_points(%x: !x, %w: !w, %wide: tensor<6x8xi64>)
    -> (tensor<4x6xi32>, tensor<4x6xi64>) {
  %signed = arith.constant
      dense<[-9223372036854775808, 9223372036854775807]> : tensor<2xi64>
  %unsigned = arith.constant dense<18446744073709551613> : tensor<ui64>
  %0 = postfuse.inner_product %x, %w weights_zero_point(%signed : tensor<2xi64>)
      : !x, !w -> tensor<4x6xi32>
  %1 = postfuse.inner_product %x, %wide weights_zero_point(%unsigned : tensor<ui64>)
      : !x, tensor<6x8xi64> -> tensor<4x6xi64>
  return %0, %1 : tensor<4x6xi32>, tensor<4x6xi64>
}
