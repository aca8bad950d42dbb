// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --check-prefix=IMPORTED
// RUN: postfuse-run %s --check | FileCheck %s
// RUN: not postfuse-run %s --entry=outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE

// IMPORTED-LABEL: @main
// IMPORTED-COUNT-2: postfuse.scatter
// IMPORTED: postfuse.scan sum
func.func @main() -> (tensor<1x3x2xi32>, tensor<2x2x3xi32>, tensor<2x2xi32>) {
  %pairs = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>

  %rows = arith.constant dense<0> : tensor<1x3x2xi32>
  %places = arith.constant dense<[[2, 0]]> : tensor<1x2xi32>
  %updates = arith.constant dense<[[[1, 2], [3, 4]]]> : tensor<1x2x2xi32>
  // CHECK: result 0: tensor<1x3x2xi32> = [3, 4, 0, 0, 1, 2]
  %0 = tosa.scatter %rows, %places, %updates
      : (tensor<1x3x2xi32>, tensor<1x2xi32>, tensor<1x2x2xi32>) -> tensor<1x3x2xi32>

  %cube = arith.constant dense<0> : tensor<2x2x3xi32>
  %coordinates = arith.constant dense<[[1, 0], [0, 2]]> : tensor<2x2xi32>
  // CHECK: result 1: tensor<2x2x3xi32> = [0, 0, 3, 0, 0, 4, 1, 0, 0, 2, 0, 0]
  %1 = tensor.scatter %pairs into %cube[%coordinates] scatter_dims([0, 2]) unique
      : (tensor<2x2xi32>, tensor<2x2x3xi32>, tensor<2x2xi32>) -> tensor<2x2x3xi32>

  %totals = arith.constant dense<0> : tensor<2xi32>
  // CHECK: result 2: tensor<2x2xi32> = [1, 2, 4, 6]
  %2:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%pairs : tensor<2x2xi32>)
      outs(%pairs, %totals : tensor<2x2xi32>, tensor<2xi32>) {
  ^bb0(%total: i32, %term: i32):
    %next = arith.addi %total, %term : i32
    tm_tensor.yield %next : i32
  } -> tensor<2x2xi32>, tensor<2xi32>
  return %0, %1, %2#0 : tensor<1x3x2xi32>, tensor<2x2x3xi32>, tensor<2x2xi32>
}

// OUTSIDE: postfuse.scatter: expected an index within axis 0, got 9
func.func @outside(%x: tensor<?xf32>, %u: tensor<2xf32>) -> tensor<?xf32> {
  %places = arith.constant dense<[0, 9]> : tensor<2xi32>
  %0 = postfuse.scatter %x, %places, %u axis 0
      : tensor<?xf32>, tensor<2xi32>, tensor<2xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
