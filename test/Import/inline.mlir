// RUN: postfuse-opt %s --postfuse-import --remarks-filter-missed=postfuse --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=@twice

!t = tensor<4xf32>

// CHECK-LABEL: func.func @once(
func.func @once(%x: !t) -> !t {
  %0 = math.exp %x : !t
  return %0 : !t
}

func.func private @twice(%x: !t) -> !t {
  %0 = call @once(%x) : (!t) -> !t
  %1 = call @once(%0) : (!t) -> !t
  return %1 : !t
}

// CHECK: func.func private @external(
func.func private @external(!t) -> !t

// CHECK: func.func private @endless(
func.func private @endless(%x: !t) -> !t {
  // expected-remark @below {{@endless is recursive}}
  %0 = call @endless(%x) : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: func.func @main(
// CHECK-NEXT: %[[A:.*]] = postfuse.eltwise exp %arg0
// CHECK-NEXT: %[[B:.*]] = postfuse.eltwise exp %[[A]]
// CHECK-NEXT: call @external(%[[B]])
// CHECK-NEXT: call @endless(
func.func @main(%x: !t) -> !t {
  %0 = call @twice(%x) : (!t) -> !t
  // expected-remark @below {{@external has no body}}
  %1 = call @external(%0) : (!t) -> !t
  // expected-remark @below {{@endless is recursive}}
  %2 = call @endless(%1) : (!t) -> !t
  return %2 : !t
}
