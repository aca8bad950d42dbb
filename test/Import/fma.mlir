// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=math. --implicit-check-not=linalg.
// RUN: postfuse-run %s --target=reference | FileCheck %s --check-prefix=VALUES
// RUN: postfuse-run %s --no-fold | FileCheck %s --check-prefix=VALUES

!t = tensor<7xf32>

// CHECK-LABEL: @contracted(
// CHECK-NEXT: postfuse.fma %arg0, %arg1, %arg2 fast
// CHECK-NEXT: return
func.func @contracted(%a: !t, %b: !t, %c: !t) -> !t {
  %0 = math.fma %a, %b, %c fastmath<contract> : !t
  return %0 : !t
}

// CHECK-LABEL: @in_a_sum(
// CHECK-NEXT: postfuse.inner_product
func.func @in_a_sum(%a: !t, %b: !t, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
      ins(%a, %b : !t, !t) outs(%start : tensor<f32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %next = math.fma %x, %y, %sum : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// In order: the digit that a product rounds away; a tie that a tiny addend
// breaks; a product that overflows alone; the same against an infinity; an
// underflow to -0; an exact 0; and an overflow.
// VALUES: = [1, 16785410, 1.7014118e+38, -inf, -0, 0, inf]
func.func @main() -> !t {
  %a = arith.constant dense<[4097.0, 4097.0, 0x7F000000, 0x7F000000, -1.0e-30, 3.0, 1.0e30]> : !t
  %b = arith.constant dense<[4097.0, 4097.0, 2.0, 4.0, 1.0e-30, -2.0, 1.0e30]> : !t
  %c = arith.constant dense<[-16785408.0, 1.0e-30, 0xFF000000, 0xFF800000, 0.0, 6.0, 1.0]> : !t
  %0 = math.fma %a, %b, %c : !t
  return %0 : !t
}
