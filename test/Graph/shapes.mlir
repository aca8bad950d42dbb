// Each op tells the extents of its results from its operands alone.

// RUN: postfuse-opt %s --resolve-shaped-type-result-dims --cse \
// RUN:   | FileCheck %s --implicit-check-not=postfuse.

// CHECK-LABEL: @broadcasting
// CHECK-DAG: %[[ROWS:.*]] = tensor.dim %arg0, %c0
// CHECK-DAG: %[[COLUMNS:.*]] = tensor.dim %arg1, %c0
// CHECK: return %[[COLUMNS]], %[[ROWS]]
func.func @broadcasting(%a: tensor<?x1xf32>, %b: tensor<?xf32>)
    -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = postfuse.binary add %a, %b
      : tensor<?x1xf32>, tensor<?xf32> -> tensor<?x?xf32>
  %1 = postfuse.transpose %0 [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  %2 = postfuse.cast %1 : tensor<?x?xf32> -> tensor<?x?xi8>
  %first = tensor.dim %2, %c0 : tensor<?x?xi8>
  %second = tensor.dim %2, %c1 : tensor<?x?xi8>
  return %first, %second : index, index
}

// The type of a result may hide an extent that the operands show.
// CHECK-LABEL: @hidden
// CHECK-DAG: %[[FOUR:.*]] = arith.constant 4
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1
// CHECK: return %[[FOUR]], %[[ONE]]
func.func @hidden(%x: tensor<4x?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = postfuse.reduce max %x axes [1] : tensor<4x?xf32> -> tensor<?x?xf32>
  %first = tensor.dim %0, %c0 : tensor<?x?xf32>
  %second = tensor.dim %0, %c1 : tensor<?x?xf32>
  return %first, %second : index, index
}

// CHECK-LABEL: @indexing
// CHECK-DAG: %[[WIDTH:.*]] = tensor.dim %arg0, %c1
// CHECK-DAG: %[[MORE:.*]] = tensor.dim %arg1, %c0
// CHECK-DAG: %[[ROWS:.*]] = arith.addi %arg2, %[[MORE]]
// CHECK: return %[[ROWS]], %[[WIDTH]]
func.func @indexing(%table: tensor<?x?xf32>, %more: tensor<?x?xf32>, %n: index)
    -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = postfuse.iota axis 0 extents(%n) : tensor<?x1xi32>
  %1 = postfuse.gather %table, %0 axis 0
      : tensor<?x?xf32>, tensor<?x1xi32> -> tensor<?x?xf32>
  %2 = postfuse.concat %1, %more axis 0
      : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
  %first = tensor.dim %2, %c0 : tensor<?x?xf32>
  %second = tensor.dim %2, %c1 : tensor<?x?xf32>
  return %first, %second : index, index
}

// CHECK-LABEL: @chain
// CHECK-DAG: %[[M:.*]] = tensor.dim %arg0, %c0
// CHECK-DAG: %[[N:.*]] = tensor.dim %arg1, %c1
// CHECK: return %[[M]], %[[N]]
func.func @chain(%x: tensor<?x8xf32>, %w: tensor<8x?xf32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = postfuse.chain -> tensor<?x?xf32> {
    %0 = postfuse.inner_product %x, %w axes "mk,kn->mn"
        : tensor<?x8xf32>, tensor<8x?xf32> -> tensor<?x?xf32>
    %1 = postfuse.eltwise relu %0 : tensor<?x?xf32>
    postfuse.yield %1 : tensor<?x?xf32>
  }
  %first = tensor.dim %y, %c0 : tensor<?x?xf32>
  %second = tensor.dim %y, %c1 : tensor<?x?xf32>
  return %first, %second : index, index
}

// 5 rows are padded to 8. That makes 24 weights, and 8 sums of 4 bytes.
// CHECK-LABEL: @appended
// CHECK: %[[BYTES:.*]] = arith.constant 56
// CHECK: return %[[BYTES]]
func.func @appended(%w: tensor<5x3xf32>) -> index {
  %c0 = arith.constant 0 : index
  %hidden = tensor.cast %w : tensor<5x3xf32> to tensor<?x3xf32>
  %0 = postfuse.quantize_weights %hidden axes [1] s8s8 appended "Ab4a"
      : tensor<?x3xf32> -> tensor<?xi8>
  %bytes = tensor.dim %0, %c0 : tensor<?xi8>
  return %bytes : index
}
