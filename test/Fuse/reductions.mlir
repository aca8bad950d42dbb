// Reductions share a chain with their producers and consumers.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fuse --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

!t = tensor<4x6xf32>
!rows = tensor<4x1xf32>

// CHECK-LABEL: @softmax(
// CHECK-NEXT: %[[CHAIN:.*]] = postfuse.chain -> tensor<4x6xf32>
// CHECK-NOT: postfuse.chain
// CHECK: return %[[CHAIN]]
func.func @softmax(%x: !t) -> !t {
  %0 = postfuse.eltwise linear %x alpha 0.5 : !t
  %1 = postfuse.reduce max %0 axes [1] : !t -> !rows
  %2 = postfuse.binary sub %0, %1 : !t, !rows -> !t
  %3 = postfuse.eltwise exp %2 : !t
  %4 = postfuse.reduce sum %3 axes [1] : !t -> !rows
  %5 = postfuse.binary div %3, %4 : !t, !rows -> !t
  return %5 : !t
}

// CHECK-LABEL: @sibling_reductions(
// CHECK-NEXT: %[[CHAIN:.*]]:2 = postfuse.chain -> tensor<4x1xf32>, tensor<4x6xi8>
// CHECK: return %[[CHAIN]]#1, %[[CHAIN]]#0
func.func @sibling_reductions(%x: !t) -> (tensor<4x6xi8>, !rows) {
  %0 = postfuse.reduce max %x axes [1] : !t -> !rows
  %1 = postfuse.reduce min %x axes [1] : !t -> !rows
  %2 = postfuse.binary sub %0, %1 : !rows, !rows -> !rows
  %3 = postfuse.reorder %x output_scale(%2 : !rows) : !t -> tensor<4x6xi8>
  return %3, %2 : tensor<4x6xi8>, !rows
}

// CHECK-LABEL: @different_axes(
// CHECK-NOT: postfuse.chain
// REMARK: reduce sum stays apart from reduce max: its reductions are over different axes
func.func @different_axes(%x: !t) -> tensor<1x1xf32> {
  %0 = postfuse.reduce max %x axes [1] : !t -> !rows
  %1 = postfuse.reduce sum %0 axes [0] : !rows -> tensor<1x1xf32>
  return %1 : tensor<1x1xf32>
}

// CHECK-LABEL: @another_row(
// CHECK-NEXT: postfuse.reduce
// CHECK-NEXT: postfuse.chain
// REMARK: it needs the reduction of another row than its own
func.func @another_row(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = postfuse.reduce max %x axes [1] : tensor<4x4xf32> -> !rows
  %1 = postfuse.reshape %0 : !rows -> tensor<4xf32>
  %2 = postfuse.binary sub %x, %1 : tensor<4x4xf32>, tensor<4xf32> -> tensor<4x4xf32>
  return %2 : tensor<4x4xf32>
}

// CHECK-LABEL: @after_a_product(
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT:   postfuse.reduce
// CHECK-NEXT:   postfuse.binary sub
// REMARK: one kernel cannot hold both inner_product and reduce max
// REMARK: binary sub stays apart from inner_product: {{.*}} would make a cycle
func.func @after_a_product(%x: !t, %w: tensor<6x6xf32>) -> !t {
  %0 = postfuse.inner_product %x, %w : !t, tensor<6x6xf32> -> !t
  %1 = postfuse.reduce max %0 axes [1] : !t -> !rows
  %2 = postfuse.binary sub %0, %1 : !t, !rows -> !t
  return %2 : !t
}
