// What fails a call becomes an assertion, and an update an insertion.

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-to-linalg | FileCheck %s

// CHECK-LABEL: @unused(
// CHECK: iterator_types = ["reduction"]
// CHECK: cf.assert %{{.*}}, "expected less"
func.func @unused(%x: tensor<4xi8>, %y: tensor<4xi8>) -> tensor<4xi8> {
  %ok = postfuse.binary lt %x, %y : tensor<4xi8>, tensor<4xi8> -> tensor<4xi1>
  %0 = postfuse.check %x where %ok else "expected less" : tensor<4xi8>, tensor<4xi1>
  return %x : tensor<4xi8>
}

// CHECK-LABEL: @update(
// CHECK-COUNT-2: cf.assert %{{.*}}, "update needs its part to lie within axis 1"
// CHECK: tensor.insert_slice %arg1 into %arg0[0, %arg2] [2, 3]
func.func @update(%x: tensor<2x9xf32>, %part: tensor<2x3xf32>, %at: index) -> tensor<2x9xf32> {
  %0 = postfuse.update %part into %x axis 1 at %at : tensor<2x3xf32>, tensor<2x9xf32>
  return %0 : tensor<2x9xf32>
}
