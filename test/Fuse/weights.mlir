// A layout that follows quantize_weights goes into its store.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-run %s --entry=layout --check

!w = tensor<20x7xi8>
!blocked = tensor<20x7xi8, #postfuse.tag<"BA4a16b4a">>
!sums = tensor<7xi32>

// CHECK-LABEL: @layout(
// CHECK-NEXT: postfuse.quantize_weights {{.*}} -> tensor<20x7xi8, #postfuse.tag
// CHECK-NEXT: return
func.func @layout(%w: !w) -> (!blocked, !sums) {
  %0:2 = postfuse.quantize_weights %w axes [0] s8s8 : !w -> !w, !sums
  %1 = postfuse.reorder %0#0 : !w -> !blocked
  return %1, %0#1 : !blocked, !sums
}

// CHECK-LABEL: @both_layouts(
// CHECK: postfuse.reorder
func.func @both_layouts(%w: !w) -> (!blocked, !w) {
  %0:2 = postfuse.quantize_weights %w axes [0] s8s8 : !w -> !w, !sums
  %1 = postfuse.reorder %0#0 : !w -> !blocked
  return %1, %0#0 : !blocked, !w
}

// CHECK-LABEL: @conversion(
// CHECK: postfuse.reorder
func.func @conversion(%w: !w) -> tensor<20x7xui8> {
  %0:2 = postfuse.quantize_weights %w axes [0] s8s8 : !w -> !w, !sums
  %1 = postfuse.reorder %0#0 : !w -> tensor<20x7xui8>
  return %1 : tensor<20x7xui8>
}
