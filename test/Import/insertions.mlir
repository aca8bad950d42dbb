// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not='= tensor.insert' --implicit-check-not=tensor.pad
// RUN: postfuse-run %s --target=reference | FileCheck %s --check-prefix=VALUES
// RUN: postfuse-run %s --no-fold --check

!part = tensor<2xi8>
!whole = tensor<6xi8>

// CHECK-LABEL: @concatenation(
// CHECK: postfuse.concat {{.*}} axis 1 : tensor<?x3xi8>, tensor<?x2xi8>
// CHECK-NEXT: return
func.func @concatenation(%a: tensor<?x2xi8>, %b: tensor<?x3xi8>, %n: index) -> tensor<?x5xi8> {
  %e = tensor.empty(%n) : tensor<?x5xi8>
  %0 = tensor.insert_slice %a into %e[0, 3] [%n, 2] [1, 1] : tensor<?x2xi8> into tensor<?x5xi8>
  %1 = tensor.insert_slice %b into %0[0, 0] [%n, 3] [1, 1] : tensor<?x3xi8> into tensor<?x5xi8>
  return %1 : tensor<?x5xi8>
}

// CHECK-LABEL: @padding(
// CHECK: postfuse.pad %arg0 with %{{.*}} low [1]
// CHECK-NEXT: return
func.func @padding(%a: !part) -> !whole {
  %nines = arith.constant dense<9> : !whole
  %0 = tensor.insert_slice %a into %nines[1] [2] [1] : !part into !whole
  return %0 : !whole
}

// CHECK-LABEL: @gaps(
// CHECK-NEXT: %[[FIRST:.*]] = postfuse.slice %arg1 offsets [0]
// CHECK-NEXT: %[[MIDDLE:.*]] = postfuse.slice %arg1 offsets [3]
// CHECK-NEXT: postfuse.concat %[[FIRST]], %arg0, %[[MIDDLE]], %arg0 axis 0
func.func @gaps(%a: !part, %whole: !whole) -> !whole {
  %0 = tensor.insert_slice %a into %whole[4] [2] [1] : !part into !whole
  %1 = tensor.insert_slice %a into %0[1] [2] [1] : !part into !whole
  return %1 : !whole
}

// CHECK-LABEL: @overlap(
// CHECK-NOT: postfuse.concat
// CHECK-COUNT-2: postfuse.select
func.func @overlap(%a: !part, %whole: !whole) -> !whole {
  %0 = tensor.insert_slice %a into %whole[2] [2] [1] : !part into !whole
  %1 = tensor.insert_slice %a into %0[1] [2] [1] : !part into !whole
  return %1 : !whole
}

// CHECK-LABEL: @moving(
// CHECK: postfuse.gather
// CHECK: postfuse.select
func.func @moving(%a: !part, %whole: !whole, %offset: index, %step: index) -> !whole {
  %0 = tensor.insert_slice %a into %whole[%offset] [2] [%step] : !part into !whole
  return %0 : !whole
}

// CHECK-LABEL: @one_row(
// CHECK-NOT: postfuse.gather
// CHECK: postfuse.update
func.func @one_row(%a: !part, %whole: tensor<3x2xi8>, %row: index) -> tensor<3x2xi8> {
  %0 = tensor.insert_slice %a into %whole[%row, 0] [1, 2] [1, 1] : !part into tensor<3x2xi8>
  return %0 : tensor<3x2xi8>
}

// CHECK-LABEL: @main(
func.func @main() -> (!whole, !whole, !whole, !whole, tensor<3x2xi8>, !whole, !part) {
  %a = arith.constant dense<[7, 8]> : !part
  %whole = arith.constant dense<[0, 1, 2, 3, 4, 5]> : !whole
  %rows = tensor.expand_shape %whole [[0, 1]] output_shape [3, 2] : !whole into tensor<3x2xi8>
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %byte = tensor.extract %whole[%c1] : !whole
  %one = arith.index_cast %byte : i8 to index
  // VALUES: = [9, 7, 8, 9, 9, 9]
  %0 = call @padding(%a) : (!part) -> !whole
  // VALUES: = [0, 7, 8, 3, 7, 8]
  %1 = call @gaps(%a, %whole) : (!part, !whole) -> !whole
  // VALUES: = [0, 7, 8, 8, 4, 5]
  %2 = call @overlap(%a, %whole) : (!part, !whole) -> !whole
  // VALUES: = [0, 7, 2, 3, 8, 5]
  %3 = call @moving(%a, %whole, %one, %c3) : (!part, !whole, index, index) -> !whole
  // VALUES: = [0, 1, 7, 8, 4, 5]
  %4 = call @one_row(%a, %rows, %one) : (!part, tensor<3x2xi8>, index) -> tensor<3x2xi8>
  %eight = tensor.extract %a[%one] : !part
  // VALUES: = [0, 8, 2, 3, 4, 5]
  %5 = tensor.insert %eight into %whole[%one] : !whole
  // VALUES: = [8, 1]
  %6 = tensor.from_elements %eight, %byte : !part
  return %0, %1, %2, %3, %4, %5, %6 : !whole, !whole, !whole, !whole, tensor<3x2xi8>, !whole, !part
}
