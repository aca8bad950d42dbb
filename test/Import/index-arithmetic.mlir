// Extents as exporters compute and check them need no host op. Each dynamic
// extent of a random argument is 7.

// RUN: postfuse-opt %s --postfuse-import | FileCheck %s
// RUN: postfuse-run %s --entry=view --check --explain | FileCheck %s --check-prefix=ONE
// RUN: postfuse-run %s --entry=positions --check --explain | FileCheck %s --check-prefix=ONE
// RUN: postfuse-run %s --entry=clamps --check | FileCheck %s --check-prefix=CLAMPS
// RUN: postfuse-compile %s --entry=positions -o %t.pfm
// RUN: not postfuse-run %s --entry=never 2>&1 | FileCheck %s --check-prefix=NEVER
// RUN: not postfuse-run %s --entry=never --target=reference 2>&1 | FileCheck %s --check-prefix=NEVER

// ONE: Kernels in each call: 1

// CHECK-LABEL: @view(
// CHECK-NOT:     i64
// CHECK-NOT:     cf.assert
// CHECK:         arith.muli {{.*}} : index
// CHECK-NOT:     i64
// CHECK:         return
func.func @view(%x: tensor<?x6xf32>) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  %three = arith.constant 3 : i64
  %rows = tensor.dim %x, %c0 : tensor<?x6xf32>
  %wide = arith.index_cast %rows : index to i64
  %count = arith.muli %wide, %three : i64
  %isValid = arith.cmpi sge, %count, %zero : i64
  cf.assert %isValid, "negative extent"
  %shape = tensor.from_elements %count, %two : tensor<2xi64>
  %powers = math.exp %x : tensor<?x6xf32>
  %y = tensor.reshape %powers(%shape) : (tensor<?x6xf32>, tensor<2xi64>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// x + table[:len(x)]
// CHECK-LABEL: @positions(
// CHECK-NOT:     arith.select
// CHECK:         arith.minsi
// CHECK-NOT:     arith.select
// CHECK:         cf.assert
func.func @positions(%x: tensor<?xf32>, %table: tensor<512xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c512 = arith.constant 512 : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %isNegative = arith.cmpi slt, %length, %c0 : index
  %fromEnd = arith.addi %length, %c512 : index
  %end = arith.select %isNegative, %fromEnd, %length : index
  %isBeyond = arith.cmpi sgt, %end, %c512 : index
  %count = arith.select %isBeyond, %c512, %end : index
  %part = tensor.extract_slice %table[0] [%count] [1] : tensor<512xf32> to tensor<?xf32>
  %agree = arith.cmpi eq, %length, %count : index
  cf.assert %agree, "too long"
  %y = arith.addf %x, %part : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CLAMPS: result 0: tensor<3xf32>
// CLAMPS: result 1: tensor<7xf32>
// CLAMPS: result 2: tensor<0xf32>
// CLAMPS: result 3: tensor<4xf32>
func.func @clamps(%x: tensor<?xf32>)
    -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %less9 = arith.subi %length, %c9 : index
  %less3 = arith.subi %length, %c3 : index
  %0 = arith.minsi %length, %c3 : index
  %1 = arith.minsi %c9, %length : index
  %2 = arith.maxsi %less9, %c0 : index
  %3 = arith.maxsi %c3, %less3 : index
  %a = tensor.extract_slice %x[0] [%0] [1] : tensor<?xf32> to tensor<?xf32>
  %b = tensor.extract_slice %x[0] [%1] [1] : tensor<?xf32> to tensor<?xf32>
  %c = tensor.extract_slice %x[0] [%2] [1] : tensor<?xf32> to tensor<?xf32>
  %d = tensor.extract_slice %x[0] [%3] [1] : tensor<?xf32> to tensor<?xf32>
  return %a, %b, %c, %d : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// NEVER: at least one row too few
func.func @never(%x: tensor<?xf32>, %w: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %limit = tensor.dim %w, %c0 : tensor<?xf32>
  %fits = arith.cmpi slt, %length, %limit : index
  cf.assert %fits, "at least one row too few"
  %y = arith.addf %x, %w : tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @idle_broadcast(
// CHECK-NOT:     scf.if
// CHECK:         postfuse.eltwise exp %arg0
func.func @idle_broadcast(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4xf32>
  %isUnit = arith.cmpi eq, %rows, %c1 : index
  %full = scf.if %isUnit -> tensor<?x4xf32> {
    %empty = tensor.empty(%rows) : tensor<?x4xf32>
    %copy = linalg.generic {iterator_types = ["parallel", "parallel"],
        indexing_maps = [affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i, j)>]}
        ins(%x : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) {
    ^bb0(%element: f32, %unused: f32):
      linalg.yield %element : f32
    } -> tensor<?x4xf32>
    scf.yield %copy : tensor<?x4xf32>
  } else {
    scf.yield %x : tensor<?x4xf32>
  }
  %y = math.exp %full : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// CHECK-LABEL: @appended(
// CHECK-NEXT:    postfuse.concat %arg0, %arg1 axis 0
// CHECK-NEXT:    return
func.func @appended(%past: tensor<?xf32>, %new: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %before = tensor.dim %past, %c0 : tensor<?xf32>
  %added = tensor.dim %new, %c0 : tensor<?xf32>
  %length = arith.addi %added, %before : index
  %0 = tensor.empty(%length) : tensor<?xf32>
  %1 = tensor.insert_slice %past into %0[0] [%before] [1] : tensor<?xf32> into tensor<?xf32>
  %2 = tensor.insert_slice %new into %1[%before] [%added] [1] : tensor<?xf32> into tensor<?xf32>
  return %2 : tensor<?xf32>
}

// CHECK-LABEL: @overlapping(
// CHECK-NOT:     postfuse.concat
// CHECK:         return
func.func @overlapping(%past: tensor<?xf32>, %new: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %before = tensor.dim %past, %c0 : tensor<?xf32>
  %added = tensor.dim %new, %c0 : tensor<?xf32>
  %length = arith.addi %added, %before : index
  %0 = tensor.empty(%length) : tensor<?xf32>
  %1 = tensor.insert_slice %past into %0[0] [%before] [1] : tensor<?xf32> into tensor<?xf32>
  %2 = tensor.insert_slice %new into %1[%added] [%added] [1] : tensor<?xf32> into tensor<?xf32>
  return %2 : tensor<?xf32>
}
