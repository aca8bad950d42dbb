// RUN: postfuse-opt %s --inline | FileCheck %s

func.func private @activation(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = postfuse.chain -> tensor<4xf32> {
    %1 = postfuse.eltwise relu %x : tensor<4xf32>
    postfuse.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @caller
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT: postfuse.eltwise relu %arg0
// CHECK-NOT: call
func.func @caller(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @activation(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
