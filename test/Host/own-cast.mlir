// One row of a matrix is row-major whatever its stride. So a program may cast it
// to that, and write through the cast.

// RUN: postfuse-run %s --target=reference --entry=input --output=%t.npy
// RUN: postfuse-run %s --input=%t.npy | FileCheck %s
// CHECK: tensor<2x3xf32> = [1, 1, 0, 0, 0, 0]
// RUN: postfuse-run %s --entry=collapsed --input=%t.npy | FileCheck %s --check-prefix=COLLAPSED
// COLLAPSED: tensor<1xf32> = [3]

!buffer = memref<?x?xf32>
!slice = memref<?x?xf32, strided<[?, 1]>>
!block = memref<?x?x?xf32>
!stepped = memref<?x?x?xf32, strided<[?, ?, 1]>>

func.func @input() -> tensor<2x3xf32> {
  %x = arith.constant dense<[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]> : tensor<2x3xf32>
  return %x : tensor<2x3xf32>
}

func.func private @fill(%buffer: !buffer, %value: f32) attributes {no_inline} {
  linalg.fill ins(%value : f32) outs(%buffer : !buffer)
  return
}

func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %rows = tensor.dim %x, %0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %1 : tensor<?x?xf32>
  %fewerRows = arith.subi %rows, %1 : index
  %fewerColumns = arith.subi %columns, %1 : index
  %whole = memref.alloc(%rows, %columns) : !buffer
  call @fill(%whole, %zero) : (!buffer, f32) -> ()
  %slice = memref.subview %whole[0, 0] [%fewerRows, %fewerColumns] [1, 1]
      : !buffer to !slice
  %row = memref.cast %slice : !slice to !buffer
  call @fill(%row, %one) : (!buffer, f32) -> ()
  %y = bufferization.to_tensor %whole restrict : !buffer to tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func private @second_row(%block: !block) -> f32 attributes {no_inline} {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %rows = memref.collapse_shape %block [[0, 1], [2]] : !block into !buffer
  %first = memref.load %rows[%1, %0] : !buffer
  return %first : f32
}

// The stride of the axis of one element must not outlive the cast.
func.func @collapsed(%x: tensor<?x?xf32>) -> tensor<1xf32> {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %rows = tensor.dim %x, %0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %1 : tensor<?x?xf32>
  %one = arith.subi %rows, %1 : index
  %twice = arith.addi %columns, %columns : index
  %whole = bufferization.to_buffer %x read_only : tensor<?x?xf32> to !buffer
  %stepped = memref.reinterpret_cast %whole to offset: [0],
      sizes: [%rows, %one, %columns], strides: [%columns, %twice, 1]
      : !buffer to !stepped
  %block = memref.cast %stepped : !stepped to !block
  %first = call @second_row(%block) : (!block) -> f32
  %y = tensor.from_elements %first : tensor<1xf32>
  return %y : tensor<1xf32>
}
