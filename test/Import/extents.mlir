// An extent is traced back through graph ops, also where a result's type hides
// one that is known.

// RUN: postfuse-opt %s --postfuse-import | FileCheck %s

// CHECK-LABEL: @reduced(
// CHECK:       %[[COLUMNS:.*]] = tensor.dim %arg0
// CHECK:       %[[ONE:.*]] = arith.constant 1 : index
// CHECK:       return %[[ONE]], %[[COLUMNS]]
func.func @reduced(%x: tensor<?x?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = postfuse.reduce sum %x axes [0] : tensor<?x?xf32> -> tensor<?x?xf32>
  %rows = tensor.dim %0, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %0, %c1 : tensor<?x?xf32>
  return %rows, %columns : index, index
}

// CHECK-LABEL: @gathered(
// CHECK:       %[[THREE:.*]] = arith.constant 3 : index
// CHECK:       return %[[THREE]]
func.func @gathered(%x: tensor<?xf32>, %indices: tensor<3xi32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = postfuse.gather %x, %indices axis 0
      : tensor<?xf32>, tensor<3xi32> -> tensor<?xf32>
  %count = tensor.dim %0, %c0 : tensor<?xf32>
  return %count : index
}

// A scale for each group has fewer elements than what it scales.
// CHECK-LABEL: @scaled(
// CHECK:       %[[EIGHT:.*]] = arith.constant 8 : index
// CHECK:       return %[[EIGHT]]
func.func @scaled(%x: tensor<8xi8>, %scales: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = postfuse.reorder %x input_scale(%scales : tensor<?xf32>)
      : tensor<8xi8> -> tensor<?xf32>
  %count = tensor.dim %0, %c0 : tensor<?xf32>
  return %count : index
}
