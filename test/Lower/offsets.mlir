// Offsets and lengths that arguments hold are symbols, and an update is a store.

// RUN: postfuse-opt %s --postfuse-import --postfuse-fuse --postfuse-lower | FileCheck %s
// RUN: postfuse-run %s --entry=append --check
// RUN: postfuse-run %s --entry=two_axes --check
// RUN: postfuse-run %s --entry=clamped --check

// The first kernel is the copy that a call in place skips.
// CHECK-LABEL: @append(
// CHECK-SAME: #kernel.value<argument 2 element 0 times 1>
// CHECK: %[[COPY:.*]] = kernel.map (%arg0) loops [2, 32, 16]
// CHECK: kernel.map (%arg1, %[[COPY]]) loops [2, 1, 16]
// CHECK-NEXT: absorbed ["eltwise negate", "update"]
// CHECK: kernel.store {{.*}} at "16*s0 + 512*i0 + i2">
// CHECK-NOT: loops
func.func @append(%cache: tensor<2x32x16xf32>, %new: tensor<2x1x16xf32>,
                  %position: tensor<1xi64>) -> tensor<2x32x16xf32> {
  %c0 = arith.constant 0 : index
  %given = tensor.extract %position[%c0] : tensor<1xi64>
  %at = arith.index_cast %given : i64 to index
  %part = arith.negf %new : tensor<2x1x16xf32>
  %0 = tensor.insert_slice %part into %cache[0, %at, 0] [2, 1, 16] [1, 1, 1]
      : tensor<2x1x16xf32> into tensor<2x32x16xf32>
  return %0 : tensor<2x32x16xf32>
}

// CHECK-LABEL: @two_axes(
// CHECK-NOT: kernel.gather
func.func @two_axes(%x: tensor<6x7xi8>, %part: tensor<2x3xi8>, %row: index,
                    %column: index) -> (tensor<6x7xi8>, tensor<2x3xi8>) {
  %0 = tensor.insert_slice %part into %x[%row, %column] [2, 3] [1, 1]
      : tensor<2x3xi8> into tensor<6x7xi8>
  %1 = tensor.extract_slice %0[%column, %row] [2, 3] [1, 2]
      : tensor<6x7xi8> to tensor<2x3xi8>
  return %0, %1 : tensor<6x7xi8>, tensor<2x3xi8>
}

// An offset that the program wraps and clamps, in 32 bits.
// CHECK-LABEL: @clamped(
// CHECK-NOT: kernel.gather
func.func @clamped(%x: tensor<9xf32>, %given: i32) -> tensor<4xf32> {
  %c0 = arith.constant 0 : i32
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c9 = arith.constant 9 : i32
  %start = arith.subi %given, %c3 : i32
  %negative = arith.cmpi slt, %start, %c0 : i32
  %moved = arith.addi %start, %c9 : i32
  %wrapped = arith.select %negative, %moved, %start : i32
  %above = arith.maxsi %wrapped, %c0 : i32
  %within = arith.minsi %above, %c5 : i32
  %at = arith.index_cast %within : i32 to index
  %0 = tensor.extract_slice %x[%at] [4] [1] : tensor<9xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// The whole's rows are computed, and those of the part only have to equal them.
// CHECK-LABEL: @computed_rows(
// CHECK: kernel.map
func.func @computed_rows(%x: tensor<?x4xi8>, %part: tensor<?x1xi8>, %at: index)
    -> tensor<?x4xi8> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %taken = tensor.dim %x, %c0 : tensor<?x4xi8>
  %rows = arith.subi %c8, %taken : index
  %table = arith.constant dense<1> : tensor<4xi8>
  %whole = postfuse.broadcast %table extents(%rows) : tensor<4xi8> -> tensor<?x4xi8>
  %0 = postfuse.update %part into %whole axis 1 at %at
      : tensor<?x1xi8>, tensor<?x4xi8>
  return %0 : tensor<?x4xi8>
}
