// A scalar argument is no work for the host: kernels read it by themselves.

// RUN: postfuse-compile %s --entry=zero_points -o %t.pfm
// RUN: postfuse-run %s --entry=zero_points --explain --check \
// RUN:   | FileCheck %s --implicit-check-not="host op" --implicit-check-not=parts
// RUN: postfuse-run %s --entry=padding --explain --check \
// RUN:   | FileCheck %s --implicit-check-not="host op" --implicit-check-not=parts
// RUN: postfuse-run %s --entry=mixed --explain --check \
// RUN:   | FileCheck %s --check-prefixes=MIXED,CHECK --implicit-check-not="host op"

// MIXED: host op: math.fpowi
// CHECK: check: passed

func.func @zero_points(%a: tensor<5x9xi8>, %b: tensor<9x7xi8>,
    %c: tensor<5x7xi32>, %za: i32, %zb: i32) -> tensor<5x7xi32> {
  %0 = linalg.quantized_matmul
      ins(%a, %b, %za, %zb : tensor<5x9xi8>, tensor<9x7xi8>, i32, i32)
      outs(%c : tensor<5x7xi32>) -> tensor<5x7xi32>
  return %0 : tensor<5x7xi32>
}

func.func @padding(%x: tensor<19xf32>, %value: f32, %unused: i8)
    -> tensor<3x8xf32> {
  %empty = tensor.empty() : tensor<3x8xf32>
  %0 = linalg.pack %x padding_value(%value : f32) inner_dims_pos = [0]
      inner_tiles = [8] into %empty : tensor<19xf32> -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

func.func @mixed(%x: tensor<4xf32>, %factor: f32) -> tensor<4xf32> {
  %0 = tensor.splat %factor : tensor<4xf32>
  %1 = arith.mulf %x, %0 : tensor<4xf32>
  %powers = arith.constant dense<[0, 1, 2, 3]> : tensor<4xi32>
  %2 = math.fpowi %1, %powers : tensor<4xf32>, tensor<4xi32>
  return %2 : tensor<4xf32>
}
