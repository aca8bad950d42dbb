// Loops and branches run inside one module.

// RUN: %check_on_each_target
// RUN: postfuse-compile %s -o %t.pfm && postfuse-exec %t.pfm | FileCheck %s

func.func @main() -> (tensor<2xi32>, tensor<3x2xi32>, tensor<2x4xi32>,
                      tensor<6xi32>, tensor<i32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %x = arith.constant dense<[[1, 2], [30, 40], [500, 600]]> : tensor<3x2xi32>
  %ones = arith.constant dense<1> : tensor<2xi32>

  // Running sums, from the last row to the first.
  // CHECK: [532, 643]
  // CHECK: [532, 643, 531, 641, 501, 601]
  %empty = tensor.empty() : tensor<3x2xi32>
  %total, %sums = scf.for %i = %c0 to %c3 step %c1
      iter_args(%sum = %ones, %all = %empty) -> (tensor<2xi32>, tensor<3x2xi32>) {
    %at = arith.subi %c2, %i : index
    %row = tensor.extract_slice %x[%at, 0] [1, 2] [1, 1]
        : tensor<3x2xi32> to tensor<2xi32>
    %next = arith.addi %sum, %row : tensor<2xi32>
    %more = tensor.insert_slice %next into %all[%at, 0] [1, 2] [1, 1]
        : tensor<2xi32> into tensor<3x2xi32>
    scf.yield %next, %more : tensor<2xi32>, tensor<3x2xi32>
  }

  // Tiles of columns, of which only the second row is replaced by the index.
  // CHECK: [9, 9, 9, 9, 0, 0, 2, 2]
  %nines = arith.constant dense<9> : tensor<2x4xi32>
  %tiles = scf.for %i = %c0 to %c4 step %c2 iter_args(%all = %nines)
      -> tensor<2x4xi32> {
    %number = arith.index_cast %i : index to i32
    %tile = tensor.splat %number : tensor<2xi32>
    %more = tensor.insert_slice %tile into %all[1, %i] [1, 2] [1, 1]
        : tensor<2xi32> into tensor<2x4xi32>
    scf.yield %more : tensor<2x4xi32>
  }

  // Each element is the sum of the two before it.
  // CHECK: [1, 1, 2, 3, 5, 8]
  %seeds = arith.constant dense<1> : tensor<6xi32>
  %fibonacci = scf.for %i = %c2 to %c6 step %c1 iter_args(%all = %seeds)
      -> tensor<6xi32> {
    %i1 = arith.subi %i, %c1 : index
    %i2 = arith.subi %i, %c2 : index
    %a = tensor.extract %all[%i1] : tensor<6xi32>
    %b = tensor.extract %all[%i2] : tensor<6xi32>
    %next = arith.addi %a, %b : i32
    %more = tensor.insert %next into %all[%i] : tensor<6xi32>
    scf.yield %more : tensor<6xi32>
  }

  // Collatz's sequence takes 111 steps from 27.
  // CHECK: [111]
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %start = arith.constant 27 : i32
  %end:2 = scf.while (%n = %start, %steps = %zero) : (i32, i32) -> (i32, i32) {
    %goes_on = arith.cmpi ne, %n, %one : i32
    scf.condition(%goes_on) %n, %steps : i32, i32
  } do {
  ^body(%n: i32, %steps: i32):
    %is_odd = arith.trunci %n : i32 to i1
    %next = scf.if %is_odd -> i32 {
      %triple = arith.muli %n, %three : i32
      %up = arith.addi %triple, %one : i32
      scf.yield %up : i32
    } else {
      %down = arith.divsi %n, %two : i32
      scf.yield %down : i32
    }
    %more = arith.addi %steps, %one : i32
    scf.yield %next, %more : i32, i32
  }
  %steps = tensor.from_elements %end#1 : tensor<i32>

  // Two states trade places three times, around a loop that never runs.
  // CHECK: [532, 643]
  %pair:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %ones, %b = %total)
      -> (tensor<2xi32>, tensor<2xi32>) {
    %same = scf.for %j = %c2 to %c1 step %c1 iter_args(%c = %b) -> tensor<2xi32> {
      %twice = arith.addi %c, %c : tensor<2xi32>
      scf.yield %twice : tensor<2xi32>
    }
    scf.yield %same, %a : tensor<2xi32>, tensor<2xi32>
  }

  return %total, %sums, %tiles, %fibonacci, %steps, %pair#0
      : tensor<2xi32>, tensor<3x2xi32>, tensor<2x4xi32>, tensor<6xi32>,
        tensor<i32>, tensor<2xi32>
}
