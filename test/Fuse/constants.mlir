// Work on constants stays out of the chains that run in each call.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fuse --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: postfuse-opt %s --postfuse-fuse=fold-constants=false \
// RUN:   | FileCheck %s --check-prefix=NO-FOLD

!t = tensor<4x6xf32>

// CHECK-LABEL: @computed(
// CHECK-NOT: postfuse.chain
// REMARK: work on constants is done once, and not in each call
// NO-FOLD-LABEL: @computed(
// NO-FOLD-NEXT: postfuse.chain
func.func @computed(%x: !t, %c: !t {postfuse.constant}) -> !t {
  %0 = postfuse.eltwise exp %c : !t
  %1 = postfuse.binary add %x, %0 : !t, !t -> !t
  return %1 : !t
}

// CHECK-LABEL: @transposed(
// CHECK-NOT: postfuse.chain
// NO-FOLD-LABEL: @transposed(
// NO-FOLD-NEXT: postfuse.chain
func.func @transposed(%x: !t, %c: tensor<6x4xf32> {postfuse.constant}) -> !t {
  %0 = postfuse.transpose %c [1, 0] : tensor<6x4xf32> -> !t
  %1 = postfuse.binary add %x, %0 : !t, !t -> !t
  return %1 : !t
}

// CHECK-LABEL: @transposed_weights(
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT:   postfuse.transpose
// CHECK-NEXT:   postfuse.inner_product
func.func @transposed_weights(%x: !t, %w: tensor<6x4xf32> {postfuse.constant})
    -> tensor<4x4xf32> {
  %0 = postfuse.transpose %w [1, 0] : tensor<6x4xf32> -> !t
  %1 = postfuse.inner_product %x, %0 : !t, !t -> tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// CHECK-LABEL: @enlarged(
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT:   postfuse.cast
// CHECK-NEXT:   postfuse.eltwise exp
// CHECK-NEXT:   postfuse.binary add
func.func @enlarged(%x: !t, %c: tensor<4x6xi4> {postfuse.constant}) -> !t {
  %0 = postfuse.cast %c : tensor<4x6xi4> -> !t
  %1 = postfuse.eltwise exp %0 : !t
  %2 = postfuse.binary add %x, %1 : !t, !t -> !t
  return %2 : !t
}

// Narrow weights are widened in each call, but put in order only once.
// CHECK-LABEL: @widened_after_a_transposition(
// CHECK: postfuse.transpose
// CHECK: postfuse.chain
// CHECK-NOT: postfuse.transpose
// CHECK: return
func.func @widened_after_a_transposition(%x: tensor<9x32xf32>,
    %w: tensor<32x9xi8> {postfuse.constant}) -> tensor<9x32xf32> {
  %0 = postfuse.transpose %w [1, 0] : tensor<32x9xi8> -> tensor<9x32xi8>
  %1 = postfuse.cast %0 : tensor<9x32xi8> -> tensor<9x32xf32>
  %2 = postfuse.binary mul %x, %1 : tensor<9x32xf32>, tensor<9x32xf32> -> tensor<9x32xf32>
  return %2 : tensor<9x32xf32>
}
