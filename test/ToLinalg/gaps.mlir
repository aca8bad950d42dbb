// A slice with gaps between its rows keeps its elements where it is returned,
// though upstream's bufferization takes it for a row-major buffer.

// RUN: linalg-run %s --check --target=linalg | FileCheck %s
// RUN: linalg-run %s --check --target=linalg --entry=one_row | FileCheck %s
// CHECK: check: passed

// RUN: postfuse-opt %s --postfuse-fuse --postfuse-to-linalg --canonicalize \
// RUN:   | FileCheck %s --check-prefix=COPIED
// COPIED-LABEL: @main
// COPIED: %[[SLICE:.*]] = tensor.extract_slice
// COPIED: %[[COPY:.*]] = linalg.copy ins(%[[SLICE]]
// COPIED: return %{{.*}}, %[[COPY]]

!matrix = tensor<?x?xi32>

func.func @main(%x: !matrix) -> (!matrix, !matrix, !matrix) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %rows = tensor.dim %x, %0 : !matrix
  %columns = tensor.dim %x, %1 : !matrix
  %fewerRows = arith.subi %rows, %1 : index
  %fewerColumns = arith.subi %columns, %1 : index
  %y = postfuse.eltwise negate %x : !matrix
  %gaps = postfuse.slice %y offsets [0, 0] steps [1, 1]
      extents(%rows, %fewerColumns) : !matrix -> !matrix
  %dense = postfuse.slice %y offsets [0, 0] steps [1, 1]
      extents(%fewerRows, %columns) : !matrix -> !matrix
  return %y, %gaps, %dense : !matrix, !matrix, !matrix
}

func.func @one_row(%x: !matrix) -> (!matrix, !matrix) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %rows = tensor.dim %x, %0 : !matrix
  %columns = tensor.dim %x, %1 : !matrix
  %one = arith.minsi %rows, %1 : index
  %fewerColumns = arith.subi %columns, %1 : index
  %y = postfuse.eltwise negate %x : !matrix
  %row = postfuse.slice %y offsets [0, 0] steps [1, 1]
      extents(%one, %fewerColumns) : !matrix -> !matrix
  return %y, %row : !matrix, !matrix
}
