// One row of a matrix is row-major whatever its stride. So a program may cast it
// to that, and write through the cast.

// RUN: postfuse-run %s --target=reference --entry=input --output=%t.npy
// RUN: postfuse-run %s --input=%t.npy | FileCheck %s
// CHECK: tensor<2x3xf32> = [1, 1, 0, 0, 0, 0]

!buffer = memref<?x?xf32>
!slice = memref<?x?xf32, strided<[?, 1]>>

func.func @input() -> tensor<2x3xf32> {
  %x = arith.constant dense<5.0> : tensor<2x3xf32>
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
