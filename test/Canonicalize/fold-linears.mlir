// RUN: postfuse-opt %s --postfuse-fold-linears | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fold-linears --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: postfuse-opt %s --postfuse-fold-linears=fast-math \
// RUN:   | FileCheck %s --check-prefix=FAST

// CHECK-LABEL: @multiply(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise linear %arg0 alpha 3.0 beta -0.0 :
// CHECK-NEXT: return %[[R]]
// FAST-LABEL: @multiply(
// FAST-NEXT: eltwise linear %arg0 alpha 3.0 beta -0.0 fast
func.func @multiply(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<3.0> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @subtract_from(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise linear %arg0 alpha -1.0 beta 2.0
// CHECK-NEXT: return %[[R]]
func.func @subtract_from(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<2.0> : tensor<f32>
  %1 = postfuse.binary sub %0, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @divide_by_8(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise linear %arg0 alpha 0.125 beta -0.0
// CHECK-NEXT: return %[[R]]
func.func @divide_by_8(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<8.0> : tensor<f32>
  %1 = postfuse.binary div %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @divide_by_10(
// CHECK: binary div
// REMARK: the divisor has no exact reciprocal
// FAST-LABEL: @divide_by_10(
// FAST-NEXT: eltwise linear %arg0 alpha 0.1 beta -0.0 fast
func.func @divide_by_10(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<10.0> : tensor<f32>
  %1 = postfuse.binary div %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @integers(
// CHECK: binary mul
func.func @integers(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<3> : tensor<i32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @multiply_then_add(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise linear %arg0 alpha 3.0 beta -0.5 :
// CHECK-NEXT: return %[[R]]
func.func @multiply_then_add(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<3.0> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<0.5> : tensor<f32>
  %3 = postfuse.binary sub %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @scale_up_twice(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise linear %arg0 alpha 12.0 beta -0.0
// CHECK-NEXT: return %[[R]]
func.func @scale_up_twice(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<4.0> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<3.0> : tensor<f32>
  %3 = postfuse.binary mul %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// The first product can overflow.
// CHECK-LABEL: @scale_up_then_down(
// CHECK-COUNT-2: eltwise linear
func.func @scale_up_then_down(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<4.0> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<0.5> : tensor<f32>
  %3 = postfuse.binary mul %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @add_then_multiply(
// CHECK-COUNT-2: eltwise linear
// REMARK: one linear would round differently
// FAST-LABEL: @add_then_multiply(
// FAST-NEXT: eltwise linear %arg0 alpha 3.0 beta 1.5 fast
func.func @add_then_multiply(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.5> : tensor<f32>
  %1 = postfuse.binary add %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<3.0> : tensor<f32>
  %3 = postfuse.binary mul %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @fast_ops(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise linear %arg0 alpha 2.0 beta 1.0 fast
// CHECK-NEXT: return %[[R]]
func.func @fast_ops(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.5> : tensor<f32>
  %1 = postfuse.binary add %x, %0 fast
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<2.0> : tensor<f32>
  %3 = postfuse.binary mul %1, %2 fast
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @narrow_float(
// CHECK-COUNT-2: eltwise linear
// REMARK: the first linear rounds to a narrow float
func.func @narrow_float(%x: tensor<64xbf16>) -> tensor<64xbf16> {
  %0 = arith.constant dense<3.0> : tensor<bf16>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xbf16>, tensor<bf16> -> tensor<64xbf16>
  %2 = arith.constant dense<0.5> : tensor<bf16>
  %3 = postfuse.binary add %1, %2
      : tensor<64xbf16>, tensor<bf16> -> tensor<64xbf16>
  return %3 : tensor<64xbf16>
}

// CHECK-LABEL: @integer_rounding(
// CHECK-COUNT-2: eltwise linear
// FAST-LABEL: @integer_rounding(
// FAST-COUNT-2: eltwise linear
func.func @integer_rounding(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.eltwise linear %x alpha 0.5 beta -0.0 : tensor<64xi32>
  %1 = postfuse.eltwise linear %0 alpha 1.0 beta 0.5 : tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @other_use(
// CHECK-COUNT-2: eltwise linear
// REMARK: the first linear has other uses
func.func @other_use(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {
  %0 = arith.constant dense<3.0> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<1.0> : tensor<f32>
  %3 = postfuse.binary add %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %1, %3 : tensor<64xf32>, tensor<64xf32>
}
