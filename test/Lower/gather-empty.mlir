// A gather may read through a pad whose input is an empty part of a tensor.

// RUN: postfuse-run %s --check | FileCheck %s

// CHECK: tensor<2x1x2xi8> = [7, 7, 7, 7]
func.func @main(%x: tensor<3x1x2xi8>, %rows: tensor<2x1x1xi32>, %columns: tensor<1x1x2xi32>)
    -> tensor<2x1x2xi8> {
  %seven = arith.constant dense<7> : tensor<i8>
  %0 = postfuse.slice %x offsets [1, 0, 0] steps [1, 1, 1]
      : tensor<3x1x2xi8> -> tensor<2x1x2xi8>
  %1 = postfuse.slice %0 offsets [0, 0, 0] steps [1, 1, 1]
      : tensor<2x1x2xi8> -> tensor<2x0x2xi8>
  %2 = postfuse.pad %1 with %seven low [0, 0, 0]
      : tensor<2x0x2xi8>, tensor<i8> -> tensor<2x1x2xi8>
  %3 = postfuse.gather %2, %rows axis 0
      : tensor<2x1x2xi8>, tensor<2x1x1xi32> -> tensor<2x1x2xi8>
  %4 = postfuse.gather %3, %columns axis 2
      : tensor<2x1x2xi8>, tensor<1x1x2xi32> -> tensor<2x1x2xi8>
  return %4 : tensor<2x1x2xi8>
}
