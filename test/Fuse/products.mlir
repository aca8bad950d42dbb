// What joins the chain of an inner product, before it and after it.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fuse --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

!x = tensor<4x8xf32>
!w = tensor<6x8xf32>
!y = tensor<4x6xf32>

// CHECK-LABEL: @post_ops(
// CHECK-NEXT: postfuse.chain -> tensor<6x4xi8> {
// CHECK-NEXT:   postfuse.inner_product
// CHECK-NEXT:   postfuse.binary add
// CHECK-NEXT:   postfuse.reorder
// CHECK-NEXT:   postfuse.shuffle
// CHECK-NEXT:   postfuse.transpose
// CHECK-NEXT:   postfuse.yield
// REMARK: binary add shares a kernel with inner_product
func.func @post_ops(%x: !x, %w: !w, %bias: tensor<6xf32>) -> tensor<6x4xi8> {
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.binary add %0, %bias : !y, tensor<6xf32> -> !y
  %2 = postfuse.reorder %1 : !y -> tensor<4x6xi8>
  %3 = postfuse.shuffle %2 axis 1 groups 2 : tensor<4x6xi8>
  %4 = postfuse.transpose %3 [1, 0] : tensor<4x6xi8> -> tensor<6x4xi8>
  return %4 : tensor<6x4xi8>
}

// CHECK-LABEL: @several_results(
// CHECK-NEXT: %[[CHAIN:.*]]:2 = postfuse.chain
// CHECK: return %[[CHAIN]]#0, %[[CHAIN]]#1
func.func @several_results(%x: !x, %w: !w) -> (!y, !y) {
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.eltwise logistic %0 : !y
  %2 = postfuse.binary mul %0, %1 : !y, !y -> !y
  return %0, %2 : !y, !y
}

// CHECK-LABEL: @side_operand(
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT:   postfuse.binary mul %arg2, %arg2
// CHECK-NEXT:   postfuse.inner_product
// CHECK-NEXT:   postfuse.binary mul
func.func @side_operand(%x: !x, %w: !w, %s: tensor<6xf32>) -> !y {
  %0 = postfuse.binary mul %s, %s : tensor<6xf32>, tensor<6xf32> -> tensor<6xf32>
  %1 = postfuse.inner_product %x, %w : !x, !w -> !y
  %2 = postfuse.binary mul %1, %0 : !y, tensor<6xf32> -> !y
  return %2 : !y
}

// CHECK-LABEL: @loads(
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT:   postfuse.transpose
// CHECK-NEXT:   postfuse.cast
// CHECK-NEXT:   postfuse.reorder
// CHECK-NEXT:   postfuse.inner_product
// REMARK: transpose goes into the kernel of inner_product
func.func @loads(%x: tensor<8x4xbf16>, %w: tensor<6x8xi4>, %s: tensor<6x2xf32>) -> !y {
  %0 = postfuse.transpose %x [1, 0] : tensor<8x4xbf16> -> tensor<4x8xbf16>
  %1 = postfuse.cast %0 : tensor<4x8xbf16> -> !x
  %2 = postfuse.reorder %w input_scale(%s : tensor<6x2xf32>) : tensor<6x8xi4> -> !w
  %3 = postfuse.inner_product %1, %2 : !x, !w -> !y
  return %3 : !y
}

// CHECK-LABEL: @view_goes_into_store(
// CHECK-NEXT: %[[TURNED:.*]] = postfuse.chain
// CHECK-NEXT:   postfuse.eltwise exp
// CHECK-NEXT:   postfuse.transpose
// CHECK: postfuse.inner_product %[[TURNED]], %arg1
// REMARK: inner_product stays apart from transpose: a contraction reads each operand element many times
func.func @view_goes_into_store(%x: tensor<8x4xf32>, %w: !w) -> !y {
  %0 = postfuse.eltwise exp %x : tensor<8x4xf32>
  %1 = postfuse.transpose %0 [1, 0] : tensor<8x4xf32> -> !x
  %2 = postfuse.inner_product %1, %w : !x, !w -> !y
  return %2 : !y
}

// CHECK-LABEL: @padding_after(
// CHECK: postfuse.chain
// CHECK-NEXT:   postfuse.inner_product
// CHECK-NEXT:   postfuse.pad
func.func @padding_after(%x: !x, %w: !w) -> tensor<4x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.pad %0 with %zero low [0, 0] : !y, tensor<f32> -> tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}

// CHECK-LABEL: @two_products(
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.chain
// REMARK: one kernel cannot hold both inner_product and another
func.func @two_products(%x: !x, %gate: !w, %up: !w) -> !y {
  %0 = postfuse.inner_product %x, %gate : !x, !w -> !y
  %1 = postfuse.inner_product %x, %up : !x, !w -> !y
  %2 = postfuse.binary mul %0, %1 : !y, !y -> !y
  return %2 : !y
}

// CHECK-LABEL: @consumer_enlarges(
// CHECK-NOT: postfuse.chain
// REMARK: binary add stays apart from inner_product: its result is larger
func.func @consumer_enlarges(%x: !x, %w: !w, %b: tensor<3x4x6xf32>) -> tensor<3x4x6xf32> {
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.binary add %0, %b : !y, tensor<3x4x6xf32> -> tensor<3x4x6xf32>
  return %1 : tensor<3x4x6xf32>
}

// CHECK-LABEL: @two_places(
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.chain
// REMARK: it reads the inner product's result at other indices
func.func @two_places(%x: !x, %w: !w) -> !y {
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.shuffle %0 axis 1 groups 2 : !y
  %2 = postfuse.binary add %0, %1 : !y, !y -> !y
  return %2 : !y
}

// CHECK-LABEL: @dequantized_source(
// CHECK-NOT: postfuse.chain
// REMARK: reorder is stored for inner_product
func.func @dequantized_source(%x: tensor<4x8xi8>, %s: tensor<8xf32>, %w: !w) -> !y {
  %0 = postfuse.reorder %x input_scale(%s : tensor<8xf32>) : tensor<4x8xi8> -> !x
  %1 = postfuse.inner_product %0, %w : !x, !w -> !y
  return %1 : !y
}

// CHECK-LABEL: @slice_of_a_result(
// CHECK-NEXT: postfuse.inner_product
// CHECK-NEXT: postfuse.chain
// REMARK: it needs only a slice of a tensor that others need whole
func.func @slice_of_a_result(%x: !x, %w: !w) -> (!y, tensor<4x2xf32>) {
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.slice %0 offsets [0, 1] steps [1, 1] : !y -> tensor<4x2xf32>
  %2 = postfuse.eltwise exp %1 : tensor<4x2xf32>
  return %0, %2 : !y, tensor<4x2xf32>
}

// CHECK-LABEL: @gates(
// CHECK-NEXT: postfuse.inner_product
// CHECK: postfuse.chain
// CHECK: postfuse.eltwise tanh
// REMARK: it would compute eltwise tanh for the other slices too
func.func @gates(%x: !x, %w: !w) -> (tensor<4x3xf32>, tensor<4x3xf32>) {
  %0 = postfuse.inner_product %x, %w : !x, !w -> !y
  %1 = postfuse.slice %0 offsets [0, 0] steps [1, 1] : !y -> tensor<4x3xf32>
  %2 = postfuse.slice %0 offsets [0, 3] steps [1, 1] : !y -> tensor<4x3xf32>
  %3 = postfuse.eltwise tanh %1 : tensor<4x3xf32>
  %4 = postfuse.eltwise logistic %2 : tensor<4x3xf32>
  return %3, %4 : tensor<4x3xf32>, tensor<4x3xf32>
}
