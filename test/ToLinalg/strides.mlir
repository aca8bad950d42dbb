// A dynamic axis that turns out to have one element may have any stride: here
// one that lies inside a row, and one that another dynamic axis has too.

// RUN: postfuse-run %s --entry=input --target=reference --output=%t.npy
// RUN: linalg-run %s --input=%t.npy --check --target=linalg | FileCheck %s
// CHECK: check: passed

!plain = tensor<?x?x3xi32>
!inside = tensor<?x?x3xi32, #postfuse.strides<3, 8, 2>>
!equal = tensor<?x?x3xi32, #postfuse.strides<8, 8, 2>>

func.func @input() -> tensor<1x2x3xi32> {
  %x = arith.constant dense<[[[1, 2, 3], [4, 5, 6]]]> : tensor<1x2x3xi32>
  return %x : tensor<1x2x3xi32>
}

func.func @main(%x: !plain) -> (!inside, !equal) {
  %0 = postfuse.eltwise negate %x : !plain -> !inside
  %1 = postfuse.eltwise square %x : !plain -> !equal
  return %0, %1 : !inside, !equal
}
