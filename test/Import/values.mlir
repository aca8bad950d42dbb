// Translations that take several graph ops, judged by what they compute.
// RUN: postfuse-run %s --target=reference | FileCheck %s

!i = tensor<4xi8>
!f = tensor<4xf32>

func.func @main() -> (!i, !i, !i, !i, !i, !i, !i, !i, !i, !i, tensor<7xi8>, tensor<2xi8>) {
  %a = arith.constant dense<[7, -7, 8, 0]> : !i
  %b = arith.constant dense<[2, 2, -3, -5]> : !i
  // CHECK: result 0: tensor<4xi8> = [4, -3, -2, 0]
  %0 = arith.ceildivsi %a, %b : !i
  // CHECK: result 1: tensor<4xi8> = [3, -4, -3, 0]
  %1 = arith.floordivsi %a, %b : !i
  // CHECK: result 2: tensor<4xi8> = [4, 125, 1, 0]
  %2 = arith.ceildivui %a, %b : !i
  // CHECK: result 3: tensor<4xi8> = [0, 1, 7, 0]
  %low, %3 = arith.mului_extended %a, %b : !i
  // CHECK: result 4: tensor<4xi8> = [3, 6, 1, 0]
  %4 = math.ctpop %a : !i
  // CHECK: result 5: tensor<4xi8> = [0, 0, 3, 8]
  %5 = math.cttz %a : !i

  %x = arith.constant dense<[1.0, 0x7FC00000, 3.0, -4.0]> : !f
  %y = arith.constant dense<[2.0, 5.0, 0x7FC00000, -4.0]> : !f
  // CHECK: result 6: tensor<4xi8> = [2, 5, 3, -4]
  %number = arith.maxnumf %x, %y : !f
  %6 = arith.fptosi %number : !f to !i
  // CHECK: result 7: tensor<4xi8> = [0, -1, -1, -1]
  %same = arith.cmpf ueq, %x, %y : !f
  %7 = arith.extsi %same : tensor<4xi1> to !i
  // CHECK: result 8: tensor<4xi8> = [2, -5, -3, 4]
  %signs = arith.constant dense<[0.0, -0.0, -1.0, 1.0]> : !f
  %signed = math.copysign %number, %signs : !f
  %8 = arith.fptosi %signed : !f to !i

  // CHECK: result 9: tensor<4xi8> = [118, 127, 117, 125]
  %in = "tosa.const"() {values = dense<25> : tensor<1xi8>} : () -> tensor<1xi8>
  %out = "tosa.const"() {values = dense<100> : tensor<1xi8>} : () -> tensor<1xi8>
  %9 = tosa.negate %a, %in, %out : (!i, tensor<1xi8>, tensor<1xi8>) -> !i

  // CHECK: result 10: tensor<7xi8> = [7, 1, -7, 1, 8, 1, 0]
  %ones = arith.constant dense<1> : tensor<7xi8>
  %10 = tensor.insert_slice %a into %ones[0] [4] [2] : !i into tensor<7xi8>

  // Windows that do not overlap are a reshape.
  // CHECK: result 11: tensor<2xi8> = [21, -8]
  %weights = arith.constant dense<[1, -2]> : tensor<2xi8>
  %start = arith.constant dense<[0, -16]> : tensor<2xi8>
  %11 = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i * 2 + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%a, %weights : !i, tensor<2xi8>) outs(%start : tensor<2xi8>) {
  ^bb0(%element: i8, %weight: i8, %sum: i8):
    %product = arith.muli %element, %weight : i8
    %next = arith.addi %sum, %product : i8
    linalg.yield %next : i8
  } -> tensor<2xi8>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11
      : !i, !i, !i, !i, !i, !i, !i, !i, !i, !i, tensor<7xi8>, tensor<2xi8>
}
