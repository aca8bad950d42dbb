// What lowering does to a function as a whole.

// RUN: postfuse-opt %s --postfuse-lower | FileCheck %s
// RUN: postfuse-opt %s --postfuse-lower=fold-constants=false \
// RUN:   | FileCheck %s --check-prefix=NO-FOLD
// RUN: postfuse-opt %s --postfuse-lower --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// NO-FOLD: kernel.map
// NO-FOLD-NOT: once

!t = tensor<4xf32>

// CHECK-LABEL: @each_result_is_written(
// CHECK-NEXT: %[[EXP:.*]] = kernel.map (%arg0)
// CHECK: %[[AGAIN:.*]] = kernel.map (%[[EXP]])
// CHECK: %[[ARGUMENT:.*]] = kernel.map (%arg0)
// CHECK: return %[[EXP]], %[[AGAIN]], %[[ARGUMENT]]
func.func @each_result_is_written(%x: !t) -> (!t, !t, !t) {
  %0 = postfuse.eltwise exp %x : !t
  return %0, %0, %x : !t, !t, !t
}

// CHECK-LABEL: @constant_result(
// CHECK-NEXT: %[[EXP:.*]] = kernel.map once (%arg0)
// CHECK: %[[COPY:.*]] = kernel.map (%[[EXP]])
// CHECK: return %[[COPY]]
func.func @constant_result(%x: !t {postfuse.constant}) -> !t {
  %0 = postfuse.eltwise exp %x : !t
  return %0 : !t
}

// CHECK-LABEL: @enlarged_on_the_way(
// CHECK-COUNT-2: kernel.map once
func.func @enlarged_on_the_way(%x: tensor<4xi8> {postfuse.constant}) -> tensor<4xui8> {
  %0 = postfuse.cast %x : tensor<4xi8> -> !t
  %1 = postfuse.reorder %0 : !t -> tensor<4xui8>
  return %1 : tensor<4xui8>
}

// CHECK-LABEL: @extents_agree(
// CHECK-SAME: #kernel.equal<"s1", "s0" because "binary add needs axis 0 of its operand 1 to match
// CHECK-NEXT: kernel.map (%arg0, %arg1) loops ["s0"]
func.func @extents_agree(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = postfuse.binary add %x, %y : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @extent_divides(
// CHECK-SAME: #kernel.equal<"s0", "4*s1" because "reshape needs to keep the number of elements">
// CHECK-NEXT: kernel.map (%arg0) loops ["s1", 4]
func.func @extent_divides(%x: tensor<?xf32>) -> tensor<?x4xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %x, %zero : tensor<?xf32>
  %rows = affine.apply affine_map<()[n] -> (n floordiv 4)>()[%count]
  %0 = postfuse.reshape %x extents(%rows) : tensor<?xf32> -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// CHECK-LABEL: @slice_fits(
// CHECK-SAME: <"6", "s0" because "slice needs to stay within axis 0">
func.func @slice_fits(%x: tensor<?xf32>) -> !t {
  %0 = postfuse.slice %x offsets [2] steps [1] : tensor<?xf32> -> !t
  return %0 : !t
}

!strided = tensor<3x?xf32, #postfuse.strides<8, 1>>

// CHECK-LABEL: @rows_stay_apart(
// CHECK-SAME: <"s0", "8" because "the result of reorder needs a stride on axis 0
func.func @rows_stay_apart(%x: tensor<3x?xf32>) -> !strided {
  %0 = postfuse.reorder %x : tensor<3x?xf32> -> !strided
  return %0 : !strided
}

// CHECK-LABEL: @scalar_as_result(
// CHECK-NEXT: %[[COPY:.*]] = kernel.map (%arg0)
// CHECK: return %[[COPY]]
func.func @scalar_as_result(%x: f32) -> tensor<f32> {
  %0 = tensor.from_elements %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @scalar_argument(
// CHECK-NEXT: kernel.map (%arg0, %arg1)
func.func @scalar_argument(%x: !t, %factor: f32) -> !t {
  %0 = tensor.from_elements %factor : tensor<f32>
  %1 = postfuse.binary mul %x, %0 : !t, tensor<f32> -> !t
  return %1 : !t
}

// CHECK-LABEL: @extent_as_data(
// CHECK-NOT: arith.index_cast
// CHECK: absorbed ["gather"]
func.func @extent_as_data(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zero = arith.constant 0 : index
  %extent = tensor.dim %x, %zero : tensor<?xi32>
  %number = arith.index_cast %extent : index to i32
  %0 = tensor.from_elements %number : tensor<i32>
  %1 = postfuse.binary div %x, %0 : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  return %1 : tensor<?xi32>
}

// CHECK-LABEL: @chain_of_two_kernels(
// CHECK-NEXT: kernel.contraction
// CHECK: kernel.reduce
// REMARK: each op of the chain becomes a kernel of its own: one kernel cannot hold both
func.func @chain_of_two_kernels(%x: tensor<4x4xf32>) -> tensor<4x1xf32> {
  %0 = postfuse.chain -> tensor<4x1xf32> {
    %1 = postfuse.inner_product %x, %x : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
    %2 = postfuse.reduce sum %1 axes [1] : tensor<4x4xf32> -> tensor<4x1xf32>
    postfuse.yield %2 : tensor<4x1xf32>
  }
  return %0 : tensor<4x1xf32>
}

!from = tensor<2x3xf32, #postfuse.tag<"ba">>
!to = tensor<3x2xf32, #postfuse.tag<"ba">>

// CHECK-LABEL: @layouts_with_no_common_axes(
// CHECK-COUNT-3: kernel.map
// REMARK: reshape goes through row-major copies: the tensors have no common axes
func.func @layouts_with_no_common_axes(%x: !from) -> !to {
  %0 = postfuse.reshape %x : !from -> !to
  return %0 : !to
}
