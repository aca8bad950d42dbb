// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg. --implicit-check-not='= tosa.' --implicit-check-not='= tensor.extract' --implicit-check-not=' cf.assert'
// RUN: postfuse-run %s --target=reference | FileCheck %s --check-prefix=VALUES
// RUN: postfuse-run %s --no-fold --check

!table = tensor<3x2xi32>
#same = affine_map<(i, j) -> (i, j)>

// The counter is an axis of the table, and the bounds need no checks.
// CHECK-LABEL: @embedding(
// CHECK: postfuse.gather %arg0, %{{.*}} axis 0 : tensor<3x2xi32>, tensor<?x1xi32> -> tensor<?x2xi32>
func.func @embedding(%table: !table, %rows: tensor<?xi32>) -> tensor<?x2xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = tensor.dim %rows, %c0 : tensor<?xi32>
  %e = tensor.empty(%n) : tensor<?x2xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<?xi32>) outs(%e : tensor<?x2xi32>) {
  ^bb0(%row: i32, %out: i32):
    %i = arith.index_cast %row : i32 to index
    %j = linalg.index 1 : index
    %limit = tensor.dim %table, %c0 : !table
    %below = arith.cmpi slt, %i, %limit : index
    cf.assert %below, "too large"
    %above = arith.cmpi sge, %row, %zero : i32
    cf.assert %above, "negative"
    %r = tensor.extract %table[%i, %j] : !table
    linalg.yield %r : i32
  } -> tensor<?x2xi32>
  return %0 : tensor<?x2xi32>
}

// Counters alone make a view.
// CHECK-LABEL: @only_counters(
// CHECK-NEXT: postfuse.transpose %arg0 [1, 0]
// CHECK-NEXT: return
func.func @only_counters(%table: !table) -> tensor<2x3xi32> {
  %0 = tensor.generate {
  ^bb0(%i: index, %j: index):
    %r = tensor.extract %table[%j, %i] : !table
    tensor.yield %r : i32
  } : tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// CHECK-LABEL: @one_of_each_row(
// CHECK: postfuse.gather %arg0, %{{.*}} axis 1 : tensor<3x2xi32>, tensor<3x1xi64>
func.func @one_of_each_row(%table: !table) -> tensor<3xi32> {
  %e = tensor.empty() : tensor<3xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%e : tensor<3xi32>) {
  ^bb0(%out: i32):
    %i = linalg.index 0 : index
    %j = affine.apply affine_map<(i) -> ((i - 3) mod 2)>(%i)
    %r = tensor.extract %table[%i, %j] : !table
    linalg.yield %r : i32
  } -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// CHECK-LABEL: @maps(
// CHECK-COUNT-2: postfuse.gather
func.func @maps(%table: !table) -> tensor<4x2xi32> {
  %e = tensor.empty() : tensor<4x2xi32>
  %square = tensor.extract_slice %table[0, 0] [2, 2] [1, 1] : !table to tensor<2x2xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i floordiv 2, j)>, affine_map<(i, j) -> (j, j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%table, %square : !table, tensor<2x2xi32>) outs(%e : tensor<4x2xi32>) {
  ^bb0(%repeated: i32, %diagonal: i32, %out: i32):
    %r = arith.muli %repeated, %diagonal : i32
    linalg.yield %r : i32
  } -> tensor<4x2xi32>
  return %0 : tensor<4x2xi32>
}

// Two axes merge into one.
// CHECK-LABEL: @coordinates(
// CHECK: postfuse.gather {{.*}} : tensor<6xi32>, tensor<2xi64>
func.func @coordinates(%table: !table, %list: tensor<2x2xi32>) -> tensor<2x1x1xi32> {
  %0 = tensor.gather %table[%list] gather_dims([0, 1]) : (!table, tensor<2x2xi32>) -> tensor<2x1x1xi32>
  return %0 : tensor<2x1x1xi32>
}

// CHECK-LABEL: @columns(
// CHECK: postfuse.gather
func.func @columns(%table: !table) -> tensor<2x3xi32> {
  %list = arith.constant dense<[[1], [0]]> : tensor<2x1xindex>
  %0 = tensor.gather %table[%list] gather_dims([1]) : (!table, tensor<2x1xindex>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

// CHECK-LABEL: @moving_slice(
// CHECK: = tensor.extract %arg1[]
// CHECK: postfuse.dynamic_slice {{.*}} axis 0
func.func @moving_slice(%table: !table, %start: tensor<i32>) -> tensor<2xi32> {
  %number = tensor.extract %start[] : tensor<i32>
  %offset = arith.index_cast %number : i32 to index
  %0 = tensor.extract_slice %table[%offset, 1] [2, 1] [1, 1] : !table to tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @batches(
// CHECK: postfuse.gather %arg0, %{{.*}} axis 1 : tensor<2x3x1xi32>, tensor<2x2x1xi32>
func.func @batches(%data: tensor<2x3x1xi32>, %list: tensor<2x2xi32>) -> tensor<2x2x1xi32> {
  %0 = tosa.gather %data, %list : (tensor<2x3x1xi32>, tensor<2x2xi32>) -> tensor<2x2x1xi32>
  return %0 : tensor<2x2x1xi32>
}

// CHECK-LABEL: @interpolation(
// CHECK: postfuse.iota axis 0 : tensor<513xi16>
// CHECK-COUNT-2: postfuse.gather
func.func @interpolation(%x: tensor<4xi16>) -> tensor<4xi32> {
  %table = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i16
    %square = arith.muli %n, %n : i16
    tensor.yield %square : i16
  } : tensor<513xi16>
  %0 = tosa.table %x, %table : (tensor<4xi16>, tensor<513xi16>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: @reverse(
// CHECK: postfuse.gather
func.func @reverse(%x: tensor<?xi32>) -> tensor<?xi32> {
  %0 = tosa.reverse %x {axis = 0 : i32} : (tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @main(
func.func @main() -> (tensor<?x2xi32>, tensor<2x3xi32>, tensor<3xi32>, tensor<4x2xi32>, tensor<2x1x1xi32>,
                      tensor<2x3xi32>, tensor<2xi32>, tensor<2x2x1xi32>, tensor<4xi32>, tensor<?xi32>) {
  %table = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : !table
  %three = arith.constant dense<[2, 0, 1]> : tensor<3xi32>
  %rows = tensor.cast %three : tensor<3xi32> to tensor<?xi32>
  %list = arith.constant dense<[[2, 0], [0, 1]]> : tensor<2x2xi32>
  %one = arith.constant dense<1> : tensor<i32>
  %data = arith.constant dense<[[[1], [2], [3]], [[4], [5], [6]]]> : tensor<2x3x1xi32>
  %x = arith.constant dense<[-32768, -32512, -32448, 32767]> : tensor<4xi16>
  // VALUES: = [5, 6, 1, 2, 3, 4]
  %0 = call @embedding(%table, %rows) : (!table, tensor<?xi32>) -> tensor<?x2xi32>
  // VALUES: = [1, 3, 5, 2, 4, 6]
  %1 = call @only_counters(%table) : (!table) -> tensor<2x3xi32>
  // VALUES: = [2, 3, 6]
  %2 = call @one_of_each_row(%table) : (!table) -> tensor<3xi32>
  // VALUES: = [1, 8, 1, 8, 3, 16, 3, 16]
  %3 = call @maps(%table) : (!table) -> tensor<4x2xi32>
  // VALUES: = [5, 2]
  %4 = call @coordinates(%table, %list) : (!table, tensor<2x2xi32>) -> tensor<2x1x1xi32>
  // VALUES: = [2, 4, 6, 1, 3, 5]
  %5 = call @columns(%table) : (!table) -> tensor<2x3xi32>
  // VALUES: = [4, 6]
  %6 = call @moving_slice(%table, %one) : (!table, tensor<i32>) -> tensor<2xi32>
  // VALUES: = [3, 1, 4, 5]
  %7 = call @batches(%data, %list) : (tensor<2x3x1xi32>, tensor<2x2xi32>) -> tensor<2x2x1xi32>
  // VALUES: = [0, 512, 832, -1023]
  %8 = call @interpolation(%x) : (tensor<4xi16>) -> tensor<4xi32>
  // VALUES: = [1, 0, 2]
  %9 = call @reverse(%rows) : (tensor<?xi32>) -> tensor<?xi32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9
      : tensor<?x2xi32>, tensor<2x3xi32>, tensor<3xi32>, tensor<4x2xi32>, tensor<2x1x1xi32>,
        tensor<2x3xi32>, tensor<2xi32>, tensor<2x2x1xi32>, tensor<4xi32>, tensor<?xi32>
}
