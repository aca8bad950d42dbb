// RUN: postfuse-opt %s --postfuse-raise | FileCheck %s
// RUN: postfuse-opt %s --postfuse-raise --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @gelu_erf(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise gelu_erf %arg0
// CHECK-NEXT: return %[[R]]
func.func @gelu_erf(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<1.41421354> : tensor<f32>
  %1 = postfuse.binary div %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = postfuse.eltwise erf %1 : tensor<64xf32>
  %3 = arith.constant dense<1.0> : tensor<f32>
  %4 = postfuse.binary add %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.binary mul %x, %4
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %6 = arith.constant dense<0.5> : tensor<f32>
  %7 = postfuse.binary mul %5, %6
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %7 : tensor<64xf32>
}

// CHECK-LABEL: @gelu_erf_of_a_product(
// CHECK-NEXT: %[[P:.*]] = postfuse.binary mul
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise gelu_erf %[[P]]
// CHECK-NEXT: return %[[R]]
func.func @gelu_erf_of_a_product(
    %x: tensor<64xf32>, %y: tensor<64xf32>)
    -> tensor<64xf32> {
  %0 = postfuse.binary mul %x, %y
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %1 = arith.constant dense<0.5> : tensor<f32>
  %2 = postfuse.binary mul %0, %1
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %3 = arith.constant dense<0.707107> : tensor<f32>
  %4 = postfuse.binary mul %0, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.eltwise erf %4 : tensor<64xf32>
  %6 = arith.constant dense<1.0> : tensor<f32>
  %7 = postfuse.binary add %5, %6
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %8 = postfuse.binary mul %2, %7
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %8 : tensor<64xf32>
}

// CHECK-LABEL: @gelu_erf_bf16(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise gelu_erf %arg0
// CHECK-NEXT: return %[[R]]
func.func @gelu_erf_bf16(%x: tensor<64xbf16>) -> tensor<64xbf16> {
  %0 = arith.constant dense<2.0> : tensor<bf16>
  %1 = postfuse.eltwise rsqrt %0 : tensor<bf16>
  %2 = postfuse.binary mul %x, %1
      : tensor<64xbf16>, tensor<bf16> -> tensor<64xbf16>
  %3 = postfuse.eltwise erf %2 : tensor<64xbf16>
  %4 = arith.constant dense<1.0> : tensor<bf16>
  %5 = postfuse.binary add %3, %4
      : tensor<64xbf16>, tensor<bf16> -> tensor<64xbf16>
  %6 = arith.constant dense<2.0> : tensor<bf16>
  %7 = postfuse.binary div %5, %6
      : tensor<64xbf16>, tensor<bf16> -> tensor<64xbf16>
  %8 = postfuse.binary mul %x, %7
      : tensor<64xbf16>, tensor<64xbf16> -> tensor<64xbf16>
  return %8 : tensor<64xbf16>
}

// CHECK-LABEL: @wrong_constant(
// CHECK-NOT: eltwise gelu
// CHECK: return
func.func @wrong_constant(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.707> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = postfuse.eltwise erf %1 : tensor<64xf32>
  %3 = arith.constant dense<1.0> : tensor<f32>
  %4 = postfuse.binary add %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.binary mul %x, %4
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %6 = arith.constant dense<0.5> : tensor<f32>
  %7 = postfuse.binary mul %5, %6
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %7 : tensor<64xf32>
}

// CHECK-LABEL: @wrong_input(
// CHECK-NOT: eltwise gelu
// CHECK: return
func.func @wrong_input(
    %x: tensor<64xf32>, %y: tensor<64xf32>)
    -> tensor<64xf32> {
  %0 = arith.constant dense<0.70710678> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = postfuse.eltwise erf %1 : tensor<64xf32>
  %3 = arith.constant dense<1.0> : tensor<f32>
  %4 = postfuse.binary add %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.binary mul %y, %4
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %6 = arith.constant dense<0.5> : tensor<f32>
  %7 = postfuse.binary mul %5, %6
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %7 : tensor<64xf32>
}

// CHECK-LABEL: @gelu_tanh_power(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise gelu_tanh %arg0
// CHECK-NEXT: return %[[R]]
func.func @gelu_tanh_power(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<3.0> : tensor<f32>
  %1 = postfuse.binary pow %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<0.044715> : tensor<f32>
  %3 = postfuse.binary mul %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %4 = postfuse.binary add %x, %3
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %5 = arith.constant dense<0.797884583> : tensor<f32>
  %6 = postfuse.binary mul %4, %5
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %7 = arith.constant dense<0.5> : tensor<f32>
  %8 = postfuse.binary mul %7, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %9 = postfuse.eltwise tanh %6 : tensor<64xf32>
  %10 = arith.constant dense<1.0> : tensor<f32>
  %11 = postfuse.binary add %10, %9
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %12 = postfuse.binary mul %8, %11
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %12 : tensor<64xf32>
}

// CHECK-LABEL: @gelu_tanh_factored(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise gelu_tanh %arg0
// CHECK-NEXT: return %[[R]]
func.func @gelu_tanh_factored(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.7978845608> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<0.044715> : tensor<f32>
  %3 = postfuse.binary mul %2, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %4 = postfuse.binary mul %3, %x
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %5 = arith.constant dense<1.0> : tensor<f32>
  %6 = postfuse.binary add %5, %4
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %7 = postfuse.binary mul %1, %6
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %8 = arith.constant dense<0.5> : tensor<f32>
  %9 = postfuse.binary mul %8, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %10 = postfuse.eltwise tanh %7 : tensor<64xf32>
  %11 = arith.constant dense<1.0> : tensor<f32>
  %12 = postfuse.binary add %11, %10
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %13 = postfuse.binary mul %9, %12
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %13 : tensor<64xf32>
}

// CHECK-LABEL: @logistic(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise logistic %arg0
// CHECK-NEXT: return %[[R]]
func.func @logistic(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary sub %0, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %2 = postfuse.eltwise exp %1 : tensor<64xf32>
  %3 = arith.constant dense<1.0> : tensor<f32>
  %4 = postfuse.binary add %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.eltwise reciprocal %4 : tensor<64xf32>
  return %5 : tensor<64xf32>
}

// CHECK-LABEL: @silu(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise swish %arg0
// CHECK-NEXT: return %[[R]]
// REMARK: the ops spell out swish
func.func @silu(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = postfuse.eltwise negate %x : tensor<64xf32>
  %1 = postfuse.eltwise exp %0 : tensor<64xf32>
  %2 = arith.constant dense<1.0> : tensor<f32>
  %3 = postfuse.binary add %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %4 = arith.constant dense<1.0> : tensor<f32>
  %5 = postfuse.binary div %4, %3
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %6 = postfuse.binary mul %x, %5
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %6 : tensor<64xf32>
}

// CHECK-LABEL: @swish_as_a_quotient(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise swish %arg0 alpha 1.5
// CHECK-NEXT: return %[[R]]
func.func @swish_as_a_quotient(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<-1.5> : tensor<f32>
  %1 = postfuse.binary mul %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = postfuse.eltwise exp %1 : tensor<64xf32>
  %3 = arith.constant dense<1.0> : tensor<f32>
  %4 = postfuse.binary add %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.binary div %x, %4
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %5 : tensor<64xf32>
}

// CHECK-LABEL: @gate_of_another_value(
// CHECK-NOT: swish
// CHECK: binary mul
func.func @gate_of_another_value(
    %x: tensor<64xf32>, %y: tensor<64xf32>)
    -> tensor<64xf32> {
  %0 = postfuse.eltwise logistic %x : tensor<64xf32>
  %1 = postfuse.binary mul %y, %0
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @softplus(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise soft_relu %arg0
// CHECK-NEXT: return %[[R]]
func.func @softplus(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = postfuse.eltwise exp %x : tensor<64xf32>
  %1 = arith.constant dense<1.0> : tensor<f32>
  %2 = postfuse.binary add %0, %1
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %3 = postfuse.eltwise log %2 : tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @mish(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise mish %arg0
// CHECK-NEXT: return %[[R]]
func.func @mish(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<20.0> : tensor<f32>
  %1 = postfuse.binary gt %x, %0 : tensor<64xf32>, tensor<f32> -> tensor<64xi1>
  %2 = postfuse.eltwise exp %x : tensor<64xf32>
  %3 = postfuse.eltwise log1p %2 : tensor<64xf32>
  %4 = postfuse.select %1, %x, %3
      : tensor<64xi1>, tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  %5 = postfuse.eltwise tanh %4 : tensor<64xf32>
  %6 = postfuse.binary mul %x, %5
      : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %6 : tensor<64xf32>
}

// CHECK-LABEL: @low_threshold(
// CHECK: postfuse.select
func.func @low_threshold(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<2.0> : tensor<f32>
  %1 = postfuse.binary gt %x, %0 : tensor<64xf32>, tensor<f32> -> tensor<64xi1>
  %2 = postfuse.eltwise exp %x : tensor<64xf32>
  %3 = postfuse.eltwise log1p %2 : tensor<64xf32>
  %4 = postfuse.select %1, %x, %3
      : tensor<64xi1>, tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %4 : tensor<64xf32>
}

// Over the real numbers this is SiLU, but the first step underflows.
// CHECK-LABEL: @scaled_down_and_up(
// CHECK-NOT: swish
func.func @scaled_down_and_up(%x: tensor<8xf16>) -> tensor<8xf16> {
  %tiny = arith.constant dense<0x0001> : tensor<f16>
  %0 = postfuse.eltwise logistic %x : tensor<8xf16>
  %1 = postfuse.binary mul %x, %tiny : tensor<8xf16>, tensor<f16> -> tensor<8xf16>
  %2 = postfuse.binary div %1, %tiny : tensor<8xf16>, tensor<f16> -> tensor<8xf16>
  %3 = postfuse.binary mul %2, %0 : tensor<8xf16>, tensor<8xf16> -> tensor<8xf16>
  return %3 : tensor<8xf16>
}

// Zero times infinity is NaN, and not a term that drops out.
// CHECK-LABEL: @zero_times_infinity(
// CHECK-NOT: swish
func.func @zero_times_infinity(%x: tensor<8xf32>) -> tensor<8xf32> {
  %infinity = arith.constant dense<0x7F800000> : tensor<f32>
  %0 = postfuse.eltwise logistic %x : tensor<8xf32>
  %1 = postfuse.binary mul %x, %infinity : tensor<8xf32>, tensor<f32> -> tensor<8xf32>
  %2 = postfuse.eltwise linear %1 alpha 0.0 beta 1.0 : tensor<8xf32>
  %3 = postfuse.binary mul %2, %x : tensor<8xf32>, tensor<8xf32> -> tensor<8xf32>
  %4 = postfuse.binary mul %3, %0 : tensor<8xf32>, tensor<8xf32> -> tensor<8xf32>
  return %4 : tensor<8xf32>
}
