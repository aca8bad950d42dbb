// RUN: postfuse-opt %s --canonicalize | FileCheck %s

!plain = tensor<2x6xf32>
!turned = tensor<2x6xf32, #postfuse.tag<"ba">>

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: !plain, %value: tensor<f32>) -> !plain {
  %0 = postfuse.reshape %x : !plain -> !plain
  %1 = postfuse.transpose %0 [0, 1] : !plain -> !plain
  %2 = postfuse.broadcast %1 : !plain -> !plain
  %3 = postfuse.cast %2 : !plain -> !plain
  %4 = postfuse.bitcast %3 : !plain -> !plain
  %5 = postfuse.reorder %4 : !plain -> !plain
  %6 = postfuse.slice %5 offsets [0, 0] steps [1, 1] : !plain -> !plain
  %7 = postfuse.pad %6 with %value low [0, 0] : !plain, tensor<f32> -> !plain
  %8 = postfuse.shuffle %7 axis 1 groups 1 : !plain
  %9 = postfuse.shuffle %8 axis 1 groups 6 inverse : !plain
  return %9 : !plain
}

// CHECK-LABEL: @same_type_but_not_identities
// CHECK-NEXT: postfuse.reorder %arg0 saturate
// CHECK-NEXT: postfuse.reorder %0 input_scale
// CHECK-NEXT: postfuse.slice %1
// CHECK-NEXT: postfuse.shuffle %2
func.func @same_type_but_not_identities(%x: !plain, %scale: tensor<f32>) -> !plain {
  %0 = postfuse.reorder %x saturate : !plain -> !plain
  %1 = postfuse.reorder %0 input_scale(%scale : tensor<f32>) : !plain -> !plain
  %2 = postfuse.slice %1 offsets [0, 5] steps [1, -1] : !plain -> !plain
  %3 = postfuse.shuffle %2 axis 1 groups 2 : !plain
  return %3 : !plain
}

// CHECK-LABEL: @dynamic_extents_may_differ
// CHECK-NEXT: postfuse.reshape %arg0
// CHECK-NEXT: postfuse.slice %0
// CHECK-NEXT: postfuse.pad %1
func.func @dynamic_extents_may_differ(%x: tensor<?x?xi8>, %value: tensor<i8>, %n: index) -> tensor<?x?xi8> {
  %0 = postfuse.reshape %x extents(%n, %n) : tensor<?x?xi8> -> tensor<?x?xi8>
  %1 = postfuse.slice %0 offsets [0, 0] steps [1, 1] extents(%n, %n) : tensor<?x?xi8> -> tensor<?x?xi8>
  %2 = postfuse.pad %1 with %value low [0, 0] extents(%n, %n) : tensor<?x?xi8>, tensor<i8> -> tensor<?x?xi8>
  return %2 : tensor<?x?xi8>
}

// CHECK-LABEL: @new_layout_stays
// CHECK-NEXT: postfuse.reorder %arg0
// CHECK-NEXT: postfuse.shuffle %arg0
func.func @new_layout_stays(%x: !plain) -> (!turned, !turned) {
  %0 = postfuse.reorder %x : !plain -> !turned
  %1 = postfuse.shuffle %x axis 1 groups 1 : !plain -> !turned
  return %0, %1 : !turned, !turned
}

// CHECK-LABEL: @rounding_stays
// CHECK-NEXT: postfuse.cast %arg0
// CHECK-NEXT: postfuse.cast %0
func.func @rounding_stays(%x: !plain) -> !plain {
  %0 = postfuse.cast %x : !plain -> tensor<2x6xf16>
  %1 = postfuse.cast %0 : tensor<2x6xf16> -> !plain
  return %1 : !plain
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: %0 = postfuse.reshape %arg0 : tensor<2x6xf32> -> tensor<3x4xf32>
// CHECK-NEXT: return %0, %arg0
func.func @reshapes(%x: !plain) -> (tensor<3x4xf32>, !plain) {
  %0 = postfuse.reshape %x : !plain -> tensor<12xf32>
  %1 = postfuse.reshape %0 : tensor<12xf32> -> tensor<3x4xf32>
  %2 = postfuse.reshape %0 : tensor<12xf32> -> !plain
  return %1, %2 : tensor<3x4xf32>, !plain
}

// The mismatch is left for the run to report: one reshape would not verify.
// CHECK-LABEL: @reshapes_that_disagree
// CHECK-NEXT: postfuse.reshape %arg0
// CHECK-NEXT: postfuse.reshape %0
func.func @reshapes_that_disagree(%x: !plain, %n: index) -> tensor<5xf32> {
  %0 = postfuse.reshape %x extents(%n) : !plain -> tensor<?xf32>
  %1 = postfuse.reshape %0 : tensor<?xf32> -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: @bitcasts
// CHECK-NEXT: %0 = postfuse.bitcast %arg0 : tensor<2x6xf32> -> tensor<2x6xui32>
// CHECK-NEXT: return %0, %arg0
func.func @bitcasts(%x: !plain) -> (tensor<2x6xui32>, !plain) {
  %0 = postfuse.bitcast %x : !plain -> tensor<2x6xi32>
  %1 = postfuse.bitcast %0 : tensor<2x6xi32> -> tensor<2x6xui32>
  %2 = postfuse.bitcast %0 : tensor<2x6xi32> -> !plain
  return %1, %2 : tensor<2x6xui32>, !plain
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: %0 = postfuse.transpose %arg0 [1, 0, 2] : tensor<2x3x4xi8> -> tensor<3x2x4xi8>
// CHECK-NEXT: return %0, %arg0
func.func @transposes(%x: tensor<2x3x4xi8>) -> (tensor<3x2x4xi8>, tensor<2x3x4xi8>) {
  %0 = postfuse.transpose %x [1, 2, 0] : tensor<2x3x4xi8> -> tensor<3x4x2xi8>
  %1 = postfuse.transpose %0 [0, 2, 1] : tensor<3x4x2xi8> -> tensor<3x2x4xi8>
  %2 = postfuse.transpose %0 [2, 0, 1] : tensor<3x4x2xi8> -> tensor<2x3x4xi8>
  return %1, %2 : tensor<3x2x4xi8>, tensor<2x3x4xi8>
}

// CHECK-LABEL: @inverse_shuffles
// CHECK-NEXT: return %arg0, %arg0
func.func @inverse_shuffles(%x: !plain) -> (!plain, !plain) {
  %0 = postfuse.shuffle %x axis 1 groups 2 : !plain
  %1 = postfuse.shuffle %0 axis 1 groups 2 inverse : !plain
  %2 = postfuse.shuffle %0 axis 1 groups 3 : !plain
  return %1, %2 : !plain, !plain
}

// CHECK-LABEL: @other_shuffles_stay
// CHECK-COUNT-4: postfuse.shuffle
func.func @other_shuffles_stay(%x: tensor<6x6xi8>) -> tensor<6x6xi8> {
  %0 = postfuse.shuffle %x axis 1 groups 2 : tensor<6x6xi8>
  %1 = postfuse.shuffle %0 axis 1 groups 2 : tensor<6x6xi8>
  %2 = postfuse.shuffle %1 axis 1 groups 3 inverse : tensor<6x6xi8>
  %3 = postfuse.shuffle %2 axis 0 groups 3 : tensor<6x6xi8>
  return %3 : tensor<6x6xi8>
}

// CHECK-LABEL: @float_splats
// CHECK-DAG: %[[TRUNCATED:.*]] = arith.constant dense<-300> : tensor<i32>
// CHECK-DAG: %[[SATURATED:.*]] = arith.constant dense<-128> : tensor<i8>
// CHECK-DAG: %[[ROUNDED:.*]] = arith.constant dense<-3.000000e+02> : tensor<bf16>
// CHECK-DAG: %[[BITS:.*]] = arith.constant dense<3281412096> : tensor<ui32>
// CHECK: return %[[TRUNCATED]], %[[SATURATED]], %[[ROUNDED]], %[[BITS]]
func.func @float_splats() -> (tensor<i32>, tensor<i8>, tensor<bf16>, tensor<ui32>) {
  %x = arith.constant dense<-300.75> : tensor<f32>
  %0 = postfuse.cast %x : tensor<f32> -> tensor<i32>
  %1 = postfuse.cast %x : tensor<f32> -> tensor<i8>
  %2 = postfuse.cast %x : tensor<f32> -> tensor<bf16>
  %3 = postfuse.bitcast %x : tensor<f32> -> tensor<ui32>
  return %0, %1, %2, %3 : tensor<i32>, tensor<i8>, tensor<bf16>, tensor<ui32>
}

// CHECK-LABEL: @integer_splats
// CHECK-DAG: arith.constant dense<200> : tensor<4xi32>
// CHECK-DAG: arith.constant dense<-8> : tensor<4xi4>
// CHECK-DAG: arith.constant dense<2.000000e+02> : tensor<4xf32>
// CHECK-DAG: arith.constant dense<1> : tensor<4xi8>
// CHECK-NOT: postfuse
func.func @integer_splats() -> (tensor<4xi32>, tensor<4xi4>, tensor<4xf32>, tensor<4xi8>) {
  %x = arith.constant dense<200> : tensor<4xui8>
  %true = arith.constant dense<true> : tensor<4xi1>
  %0 = postfuse.cast %x : tensor<4xui8> -> tensor<4xi32>
  %1 = postfuse.cast %x : tensor<4xui8> -> tensor<4xi4>
  %2 = postfuse.cast %x : tensor<4xui8> -> tensor<4xf32>
  %3 = postfuse.cast %true : tensor<4xi1> -> tensor<4xi8>
  return %0, %1, %2, %3 : tensor<4xi32>, tensor<4xi4>, tensor<4xf32>, tensor<4xi8>
}

// CHECK-LABEL: @constants_do_not_grow
// CHECK-NEXT: arith.constant dense<[1, 2]> : tensor<2xi4>
// CHECK-NEXT: postfuse.cast
func.func @constants_do_not_grow() -> tensor<2xf32> {
  %x = arith.constant dense<[1, 2]> : tensor<2xi4>
  %0 = postfuse.cast %x : tensor<2xi4> -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @splat_with_a_layout
// CHECK-NEXT: %[[BITS:.*]] = arith.constant dense<1065353216> : tensor<2x3xi32>
// CHECK-NEXT: return %[[BITS]]
func.func @splat_with_a_layout() -> tensor<2x3xi32> {
  %x = arith.constant dense<1.0> : tensor<2x3xf32, #postfuse.tag<"ba">>
  %0 = postfuse.bitcast %x : tensor<2x3xf32, #postfuse.tag<"ba">> -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}
