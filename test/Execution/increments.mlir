// Sums whose bodies are more than one addition.

// RUN: %check_on_each_target
// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --check-prefix=IMPORT

// IMPORT-NOT: linalg.generic
// IMPORT-NOT: inner_product

#each = affine_map<(row, column) -> (row, column)>
#row = affine_map<(row, column) -> (row)>
#all = affine_map<(row, column) -> ()>

func.func @main() -> (tensor<2xi32>, tensor<i32>) {
  %x = arith.constant dense<[[1, -2, 3], [-4, 5, -6]]> : tensor<2x3xi32>
  %start = arith.constant dense<[100, 200]> : tensor<2xi32>
  %none = arith.constant dense<0> : tensor<i32>
  %zero = arith.constant 0 : i32
  %ten = arith.constant 10 : i32

  // CHECK: result 0: tensor<2xi32> = [116, 205]
  %masked = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%start : tensor<2xi32>) {
  ^bb0(%element: i32, %sum: i32):
    %counts = arith.cmpi sgt, %element, %zero : i32
    %less = arith.subi %sum, %element : i32
    %more = arith.addi %ten, %less : i32
    %next = arith.select %counts, %more, %sum : i32
    linalg.yield %next : i32
  } -> tensor<2xi32>

  // CHECK: result 1: tensor<i32> = [91]
  %squares = linalg.generic {indexing_maps = [#each, #all], iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%none : tensor<i32>) {
  ^bb0(%element: i32, %sum: i32):
    %square = arith.muli %element, %element : i32
    %next = arith.addi %sum, %square : i32
    linalg.yield %next : i32
  } -> tensor<i32>
  return %masked, %squares : tensor<2xi32>, tensor<i32>
}
