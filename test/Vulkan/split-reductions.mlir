// Reductions with few results and long extents, which workgroups share.

// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower --postfuse-to-spirv \
// RUN:   | FileCheck %s
// RUN: %check_on_each_driver --entry=static
// RUN: postfuse-run %s --target=reference --entry=short --output=%t.npy
// RUN: %check_on_each_driver --entry=dynamic --input=%t.npy
// RUN: postfuse-run %s --target=reference --entry=medium --output=%t.npy
// RUN: %check_on_each_driver --entry=dynamic --input=%t.npy
// RUN: postfuse-run %s --target=reference --entry=long --output=%t.npy
// RUN: %check_on_each_driver --entry=dynamic --input=%t.npy

func.func @static(%x0: tensor<1x40001xi64>, %x1: tensor<9001x5xi32>)
    -> (tensor<1x1xi64>, tensor<9001x5xi32>, tensor<1x5xi32>) {
  // Two words for a partial result, and a short last part.
  %y0 = postfuse.reduce sum %x0 axes [1] : tensor<1x40001xi64> -> tensor<1x1xi64>

  // Columns: the second pass needs all of the first, and a final round follows.
  %least = postfuse.reduce min %x1 axes [0] : tensor<9001x5xi32> -> tensor<1x5xi32>
  %y1 = postfuse.binary sub %x1, %least
      : tensor<9001x5xi32>, tensor<1x5xi32> -> tensor<9001x5xi32>
  %y2 = postfuse.reduce sum %y1 axes [0] : tensor<9001x5xi32> -> tensor<1x5xi32>
  return %y0, %y1, %y2 : tensor<1x1xi64>, tensor<9001x5xi32>, tensor<1x5xi32>
}

!rows = tensor<2x?xf32>
!column = tensor<2x1xf32>

// Short rows are loaded once, and stay in registers. Long ones take three rounds.
// CHECK-LABEL: spirv.module @dynamic_0_reduce_rows_256_upto1024 Physical
// CHECK: spirv.Load "PhysicalStorageBuffer"
// CHECK-NOT: spirv.Load "PhysicalStorageBuffer"
// CHECK: spirv.EntryPoint
func.func @dynamic(%x: !rows) -> !rows {
  %0 = postfuse.reduce max %x axes [1] : !rows -> !column
  %1 = postfuse.binary sub %x, %0 : !rows, !column -> !rows
  %2 = postfuse.reduce min %1 axes [1] : !rows -> !column
  %3 = postfuse.binary mul %1, %2 : !rows, !column -> !rows
  return %3 : !rows
}

// These only make random inputs.

func.func @short(%x: tensor<2x1024xf32>) -> tensor<2x1024xf32> {
  return %x : tensor<2x1024xf32>
}

func.func @medium(%x: tensor<2x1025xf32>) -> tensor<2x1025xf32> {
  return %x : tensor<2x1025xf32>
}

func.func @long(%x: tensor<2x9004xf32>) -> tensor<2x9004xf32> {
  return %x : tensor<2x9004xf32>
}
