// A division of extents rounds as its op says, whatever the dividend's sign.

// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.2.npy --output=%t.9.npy
// RUN: postfuse-run %s --input=%t.2.npy --input=%t.9.npy | FileCheck %s --check-prefix=NEGATIVE
// RUN: postfuse-run %s --input=%t.9.npy --input=%t.2.npy | FileCheck %s --check-prefix=POSITIVE
// RUN: postfuse-run %s --entry=stated --input=%t.9.npy
// RUN: not postfuse-run %s --entry=stated --input=%t.2.npy 2>&1 | FileCheck %s --check-prefix=STATED

func.func @inputs() -> (tensor<2xi8>, tensor<9xi8>) {
  %two = arith.constant dense<1> : tensor<2xi8>
  %nine = arith.constant dense<1> : tensor<9xi8>
  return %two, %nine : tensor<2xi8>, tensor<9xi8>
}

!row = tensor<?xi32>

// Each result has 10 elements more than its quotient or remainder.
func.func private @row(%number: index) -> !row {
  %ten = arith.constant 10 : index
  %extent = arith.addi %number, %ten : index
  %row = postfuse.iota axis 0 extents(%extent) : !row
  return %row : !row
}

// NEGATIVE: result 0: tensor<8xi32>
// NEGATIVE: result 1: tensor<6xi32>
// NEGATIVE: result 2: tensor<7xi32>
// NEGATIVE: result 3: tensor<7xi32>
// NEGATIVE: result 4: tensor<9xi32>
// NEGATIVE: result 5: tensor<12xi32>
// POSITIVE: result 0: tensor<12xi32>
// POSITIVE: result 1: tensor<13xi32>
// POSITIVE: result 2: tensor<14xi32>
// POSITIVE: result 3: tensor<13xi32>
// POSITIVE: result 4: tensor<11xi32>
// POSITIVE: result 5: tensor<11xi32>
func.func @main(%x: tensor<?xi8>, %y: tensor<?xi8>)
    -> (!row, !row, !row, !row, !row, !row) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %m = tensor.dim %x, %zero : tensor<?xi8>
  %n = tensor.dim %y, %zero : tensor<?xi8>
  %gap = arith.subi %m, %n : index
  %0 = affine.apply affine_map<()[m] -> ((m - 5) floordiv 2)>()[%m]
  %1 = arith.floordivsi %gap, %two : index
  %2 = arith.ceildivsi %gap, %two : index
  %3 = arith.divsi %gap, %two : index
  %4 = arith.remsi %gap, %two : index
  %5 = affine.apply affine_map<()[gap] -> (gap mod 3)>()[%gap]
  %row0 = call @row(%0) : (index) -> !row
  %row1 = call @row(%1) : (index) -> !row
  %row2 = call @row(%2) : (index) -> !row
  %row3 = call @row(%3) : (index) -> !row
  %row4 = call @row(%4) : (index) -> !row
  %row5 = call @row(%5) : (index) -> !row
  return %row0, %row1, %row2, %row3, %row4, %row5
      : !row, !row, !row, !row, !row, !row
}

// STATED: the function requires nine_or_ten
func.func @stated(%x: tensor<?xi8>) -> tensor<?xi8> attributes {
    postfuse.requires = {nine_or_ten = affine_set<()[n] : ((10 - n) floordiv 2 == 0)>}} {
  return %x : tensor<?xi8>
}
