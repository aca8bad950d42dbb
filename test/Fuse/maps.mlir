// Chains of elementwise ops and views.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fuse --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

!t = tensor<4x6xf32>

// CHECK-LABEL: @branches(
// CHECK-NEXT: %[[CHAIN:.*]]:2 = postfuse.chain
// CHECK: return %[[CHAIN]]#1, %[[CHAIN]]#0
func.func @branches(%x: !t) -> (!t, !t) {
  %0 = postfuse.eltwise exp %x : !t
  %1 = postfuse.eltwise tanh %x : !t
  %2 = postfuse.binary add %0, %1 : !t, !t -> !t
  return %2, %1 : !t, !t
}

// CHECK-LABEL: @view_is_copied(
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT:   postfuse.shuffle %arg0
// CHECK: postfuse.chain
// CHECK-NEXT:   postfuse.shuffle %arg0
func.func @view_is_copied(%x: !t) -> (!t, !t) {
  %0 = postfuse.shuffle %x axis 1 groups 2 : !t
  %1 = postfuse.eltwise exp %0 : !t
  %2 = postfuse.eltwise tanh %0 : !t
  return %1, %2 : !t, !t
}

// CHECK-LABEL: @pack(
// CHECK: postfuse.chain
// CHECK-NEXT:   postfuse.eltwise exp
// CHECK-NEXT:   postfuse.pad
// CHECK-NEXT:   postfuse.reshape
// CHECK-NEXT:   postfuse.transpose
func.func @pack(%x: !t) -> tensor<2x4x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.eltwise exp %x : !t
  %1 = postfuse.pad %0 with %zero low [0, 0] : !t, tensor<f32> -> tensor<4x8xf32>
  %2 = postfuse.reshape %1 : tensor<4x8xf32> -> tensor<4x2x4xf32>
  %3 = postfuse.transpose %2 [1, 0, 2] : tensor<4x2x4xf32> -> tensor<2x4x4xf32>
  return %3 : tensor<2x4x4xf32>
}

// An extent of an intermediate is not a reason to store it.
// CHECK-LABEL: @dynamic(
// CHECK: tensor.dim %arg0
// CHECK: postfuse.chain -> tensor<?xf32>
// CHECK-NEXT:   postfuse.eltwise exp
// CHECK-NEXT:   postfuse.reshape
// CHECK-NEXT:   postfuse.reshape
// CHECK-NEXT:   postfuse.eltwise tanh
func.func @dynamic(%x: tensor<?x6xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %six = arith.constant 6 : index
  %0 = postfuse.eltwise exp %x : tensor<?x6xf32>
  %1 = tensor.cast %0 : tensor<?x6xf32> to tensor<?x?xf32>
  %rows = tensor.dim %1, %zero : tensor<?x?xf32>
  %count = arith.muli %rows, %six : index
  %2 = postfuse.reshape %1 extents(%count) : tensor<?x?xf32> -> tensor<?xf32>
  %3 = postfuse.eltwise tanh %2 : tensor<?xf32>
  return %3 : tensor<?xf32>
}

// CHECK-LABEL: @no_common_axes(
// CHECK-COUNT-2: postfuse.chain
// CHECK-NOT: postfuse.chain
// REMARK: the tensors have no common axes
func.func @no_common_axes(%x: tensor<2x3xf32>, %a: tensor<3xf32>, %b: tensor<2xf32>)
    -> tensor<3x2xf32> {
  %0 = postfuse.eltwise exp %x : tensor<2x3xf32>
  %1 = postfuse.binary add %0, %a : tensor<2x3xf32>, tensor<3xf32> -> tensor<2x3xf32>
  %2 = postfuse.reshape %1 : tensor<2x3xf32> -> tensor<3x2xf32>
  %3 = postfuse.binary add %2, %b : tensor<3x2xf32>, tensor<2xf32> -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// CHECK-LABEL: @costly_under_broadcast(
// CHECK-NOT: postfuse.chain
// REMARK: it would repeat eltwise cos for each element that it is broadcast to
func.func @costly_under_broadcast(%x: !t, %angle: tensor<6xf32>) -> !t {
  %0 = postfuse.eltwise cos %angle : tensor<6xf32>
  %1 = postfuse.binary mul %x, %0 : !t, tensor<6xf32> -> !t
  return %1 : !t
}
