// What a chain would compute too often reaches memory.
// RUN: postfuse-opt %s --postfuse-to-linalg --remarks-filter=postfuse 2>%t \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic
// RUN: FileCheck %s --check-prefix=REMARK < %t

// CHECK-LABEL: @before_a_product
// CHECK: linalg.generic {{.*}} ["parallel", "parallel"]
// CHECK: linalg.generic {{.*}} ["parallel", "parallel", "reduction"]
// REMARK: eltwise exp is stored: a contraction would compute each element many times
// REMARK: chain becomes 2 generics
func.func @before_a_product(%x: tensor<4x8xf32>) -> tensor<4x4xf32> {
  %y = postfuse.chain -> tensor<4x4xf32> {
    %0 = postfuse.eltwise exp %x : tensor<4x8xf32>
    %1 = postfuse.inner_product %0, %x : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4x4xf32>
    postfuse.yield %1 : tensor<4x4xf32>
  }
  return %y : tensor<4x4xf32>
}

// CHECK-LABEL: @doubling_readers
// CHECK-COUNT-2: linalg.generic
// REMARK: eltwise exp is stored: it would be computed again in too many places
// REMARK: chain becomes 2 generics
!t = tensor<30xf32>
func.func @doubling_readers(%x: !t) -> !t {
  %y = postfuse.chain -> !t {
    %0 = postfuse.eltwise exp %x : !t
    %1 = postfuse.shuffle %0 axis 0 groups 2 : !t
    %2 = postfuse.binary add %0, %1 : !t, !t -> !t
    %3 = postfuse.shuffle %2 axis 0 groups 3 : !t
    %4 = postfuse.binary add %2, %3 : !t, !t -> !t
    %5 = postfuse.shuffle %4 axis 0 groups 5 : !t
    %6 = postfuse.binary add %4, %5 : !t, !t -> !t
    postfuse.yield %6 : !t
  }
  return %y : !t
}
