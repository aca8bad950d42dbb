// Graph ops among the ops of other dialects.

// RUN: postfuse-opt %s --postfuse-fuse | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fuse --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

!t = tensor<4xf32>

func.func private @filter(!t) -> !t
func.func private @send(!t)
func.func private @receive() -> !t

// CHECK-LABEL: @cycle_through_a_call(
// CHECK-NOT: postfuse.chain
// REMARK: binary add stays apart from eltwise exp: {{.*}} would make a cycle
func.func @cycle_through_a_call(%x: !t) -> !t {
  %0 = postfuse.eltwise exp %x : !t
  %1 = call @filter(%0) : (!t) -> !t
  %2 = postfuse.binary add %0, %1 : !t, !t -> !t
  return %2 : !t
}

// CHECK-LABEL: @effects_keep_their_order(
// CHECK-NEXT: postfuse.eltwise exp
// CHECK-NEXT: call @send
// CHECK-NEXT: call @receive
// CHECK-NEXT: postfuse.binary add
// REMARK: binary add stays apart from eltwise exp: {{.*}} would make a cycle
func.func @effects_keep_their_order(%x: !t) -> !t {
  %0 = postfuse.eltwise exp %x : !t
  call @send(%0) : (!t) -> ()
  %1 = call @receive() : () -> !t
  %2 = postfuse.binary add %0, %1 : !t, !t -> !t
  return %2 : !t
}

// CHECK-LABEL: @user_in_between(
// CHECK-NEXT: %[[CHAIN:.*]]:2 = postfuse.chain
// CHECK: call @send(%[[CHAIN]]#0)
func.func @user_in_between(%x: !t) -> !t {
  %0 = postfuse.eltwise exp %x : !t
  call @send(%0) : (!t) -> ()
  %1 = postfuse.eltwise tanh %0 : !t
  return %1 : !t
}

// CHECK-LABEL: @in_a_loop(
// CHECK-NEXT: %[[OUTSIDE:.*]] = postfuse.eltwise exp
// CHECK-NEXT: scf.for
// CHECK-NEXT:   postfuse.chain
// CHECK-NEXT:     postfuse.binary add %{{.*}}, %[[OUTSIDE]]
// CHECK-NEXT:     postfuse.eltwise tanh
func.func @in_a_loop(%x: !t, %begin: index, %end: index, %step: index) -> !t {
  %0 = postfuse.eltwise exp %x : !t
  %1 = scf.for %i = %begin to %end step %step iter_args(%state = %x) -> !t {
    %2 = postfuse.binary add %state, %0 : !t, !t -> !t
    %3 = postfuse.eltwise tanh %2 : !t
    scf.yield %3 : !t
  }
  return %1 : !t
}
