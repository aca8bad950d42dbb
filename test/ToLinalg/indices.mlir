// Gathers, concatenations and iotas inside one chain.
// RUN: linalg-run %s --target=reference | FileCheck %s
// RUN: linalg-run %s --target=linalg-unfused | FileCheck %s

func.func @main() -> (tensor<4x2xi32>, tensor<?x2xi32>, tensor<4x2xi32>, tensor<1x1xi4>, tensor<2x2xi32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c19 = arith.constant 19 : index
  %table = arith.constant dense<[[10, 20], [30, 40]]> : tensor<2x2xi32>
  %ids = arith.constant dense<[[4], [0], [3], [18446744073709551615]]> : tensor<4x1xui64>

  // CHECK: result 0: tensor<4x2xi32> = [900, 1600, 0, 0, 100, 400, 900, 1600]
  // CHECK: result 1: tensor<5x2xi32> = [0, 0, 1, 1, 2, 2, 10, 20, 30, 40]
  %y:2 = postfuse.chain -> tensor<4x2xi32>, tensor<?x2xi32> {
    %0 = postfuse.iota axis 0 extents(%c3) : tensor<?x2xi32>
    %1 = postfuse.concat %0, %table axis 0 : tensor<?x2xi32>, tensor<2x2xi32> -> tensor<?x2xi32>
    %2 = postfuse.eltwise square %1 : tensor<?x2xi32>
    %3 = postfuse.gather %2, %ids axis 0 : tensor<?x2xi32>, tensor<4x1xui64> -> tensor<4x2xi32>
    postfuse.yield %3, %1 : tensor<4x2xi32>, tensor<?x2xi32>
  }

  // CHECK: result 2: tensor<4x2xi32> = [0, 0, 0, 0, 0, 0, 0, 0]
  %none = postfuse.slice %table offsets [0, 0] steps [1, 1] extents(%c0) : tensor<2x2xi32> -> tensor<?x2xi32>
  %zeros = postfuse.gather %none, %ids axis 0 : tensor<?x2xi32>, tensor<4x1xui64> -> tensor<4x2xi32>

  // The loops of this sum read no tensor. 2 * 171 wraps to 6.
  // CHECK: result 3: tensor<1x1xi4> = [6]
  %sum = postfuse.chain -> tensor<1x1xi4> {
    %0 = postfuse.iota axis 1 extents(%c19) : tensor<2x?xi4>
    %1 = postfuse.reduce sum %0 axes [0, 1] : tensor<2x?xi4> -> tensor<1x1xi4>
    postfuse.yield %1 : tensor<1x1xi4>
  }

  // CHECK: result 4: tensor<2x2xi32> = [10, 20, 30, 40]
  %empty = postfuse.iota axis 0 : tensor<0x2xi32>
  %same = postfuse.concat %table, %empty axis 0 : tensor<2x2xi32>, tensor<0x2xi32> -> tensor<2x2xi32>
  return %y#0, %y#1, %zeros, %sum, %same
      : tensor<4x2xi32>, tensor<?x2xi32>, tensor<4x2xi32>, tensor<1x1xi4>, tensor<2x2xi32>
}
