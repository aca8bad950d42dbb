// RUN: postfuse-opt %s --canonicalize | FileCheck %s
// RUN: postfuse-opt %s --remove-dead-values | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: @unused(
// CHECK-NEXT:  postfuse.chain -> tensor<4xf32> {
// CHECK-NEXT:    %[[KEPT:.*]] = postfuse.eltwise exp %arg0
// CHECK-NEXT:    postfuse.yield %[[KEPT]] :
func.func @unused(%x: !t) -> !t {
  %results:2 = postfuse.chain -> !t, !t {
    %0 = postfuse.eltwise tanh %x : !t
    %1 = postfuse.eltwise exp %x : !t
    postfuse.yield %0, %1 : !t, !t
  }
  return %results#1 : !t
}
