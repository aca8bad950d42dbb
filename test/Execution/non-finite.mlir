// NaN stays NaN through each activation, and an infinity gives the function's
// limit. A limit of zero may have either sign.

// RUN: %check_on_each_target

func.func @main() -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xi1>, tensor<3xi1>, tensor<1xf32>) {
  %x = arith.constant dense<[0x7FC00000, 0xFF800000, 0x7F800000]> : tensor<3xf32>
  // CHECK: result 0: tensor<3xf32> = [{{-?}}nan, 0, inf]
  %0 = postfuse.eltwise relu %x : tensor<3xf32>
  // CHECK: result 1: tensor<3xf32> = [{{-?}}nan, -inf, inf]
  %1 = postfuse.eltwise relu %x alpha 0.5 : tensor<3xf32>
  // CHECK: result 2: tensor<3xf32> = [{{-?}}nan, -0.5, inf]
  %2 = postfuse.eltwise elu %x alpha 0.5 : tensor<3xf32>
  // CHECK: result 3: tensor<3xf32> = [{{-?}}nan, -1, 6]
  %3 = postfuse.eltwise clip %x alpha -1.0 beta 6.0 : tensor<3xf32>
  // CHECK: result 4: tensor<3xf32> = [{{-?}}nan, 0, inf]
  %4 = postfuse.eltwise exp %x : tensor<3xf32>
  // CHECK: result 5: tensor<3xf32> = [{{-?}}nan, 0, inf]
  %5 = postfuse.eltwise exp2 %x : tensor<3xf32>
  // CHECK: result 6: tensor<3xf32> = [{{-?}}nan, -1, inf]
  %6 = postfuse.eltwise expm1 %x : tensor<3xf32>
  // CHECK: result 7: tensor<3xf32> = [{{-?}}nan, {{-?}}nan, inf]
  %7 = postfuse.eltwise log %x : tensor<3xf32>
  // CHECK: result 8: tensor<3xf32> = [{{-?}}nan, {{-?}}nan, inf]
  %8 = postfuse.eltwise log1p %x : tensor<3xf32>
  // CHECK: result 9: tensor<3xf32> = [{{-?}}nan, -1, 1]
  %9 = postfuse.eltwise tanh %x : tensor<3xf32>
  // CHECK: result 10: tensor<3xf32> = [{{-?}}nan, -1, 1]
  %10 = postfuse.eltwise erf %x : tensor<3xf32>
  // CHECK: result 11: tensor<3xf32> = [{{-?}}nan, 0, 1]
  %11 = postfuse.eltwise logistic %x : tensor<3xf32>
  // CHECK: result 12: tensor<3xf32> = [{{-?}}nan, {{-?}}0, inf]
  %12 = postfuse.eltwise swish %x alpha 1.0 : tensor<3xf32>
  // CHECK: result 13: tensor<3xf32> = [{{-?}}nan, 0, inf]
  %13 = postfuse.eltwise soft_relu %x alpha 1.0 : tensor<3xf32>
  // CHECK: result 14: tensor<3xf32> = [{{-?}}nan, {{-?}}0, inf]
  %14 = postfuse.eltwise mish %x : tensor<3xf32>
  // CHECK: result 15: tensor<3xf32> = [{{-?}}nan, {{-?}}0, inf]
  %15 = postfuse.eltwise gelu_erf %x : tensor<3xf32>
  // CHECK: result 16: tensor<3xf32> = [{{-?}}nan, {{-?}}0, inf]
  %16 = postfuse.eltwise gelu_tanh %x : tensor<3xf32>
  // CHECK: result 17: tensor<3xf32> = [{{-?}}nan, 0, 1]
  %17 = postfuse.eltwise hardsigmoid %x alpha 0.25 beta 0.5 : tensor<3xf32>
  // CHECK: result 18: tensor<3xf32> = [{{-?}}nan, {{-?}}0, inf]
  %18 = postfuse.eltwise hardswish %x alpha 0.25 beta 0.5 : tensor<3xf32>
  // CHECK: result 19: tensor<3xf32> = [{{-?}}nan, -inf, inf]
  %19 = postfuse.eltwise pow %x alpha 1.0 beta 3.0 : tensor<3xf32>
  // CHECK: result 20: tensor<3xf32> = [{{-?}}nan, {{-?}}nan, 0]
  %20 = postfuse.eltwise rsqrt %x : tensor<3xf32>
  // CHECK: result 21: tensor<3xf32> = [{{-?}}nan, {{-?}}nan, {{-?}}nan]
  %21 = postfuse.eltwise sin %x : tensor<3xf32>
  // CHECK: result 22: tensor<3xf32> = [{{-?}}nan, -inf, inf]
  %22 = postfuse.eltwise round_away %x : tensor<3xf32>

  // min and max give NaN from either side; of the comparisons only ne holds.
  %one = arith.constant dense<1.0> : tensor<f32>
  // CHECK: result 23: tensor<3xf32> = [{{-?}}nan, -inf, 1]
  %23 = postfuse.binary min %x, %one
      : tensor<3xf32>, tensor<f32> -> tensor<3xf32>
  // CHECK: result 24: tensor<3xf32> = [{{-?}}nan, 1, inf]
  %24 = postfuse.binary max %one, %x
      : tensor<f32>, tensor<3xf32> -> tensor<3xf32>
  // CHECK: result 25: tensor<3xi1> = [1, 0, 0]
  %25 = postfuse.binary ne %x, %x : tensor<3xf32>, tensor<3xf32> -> tensor<3xi1>
  // CHECK: result 26: tensor<3xi1> = [0, 1, 1]
  %26 = postfuse.binary ge %x, %x : tensor<3xf32>, tensor<3xf32> -> tensor<3xi1>
  // CHECK: result 27: tensor<1xf32> = [{{-?}}nan]
  %27 = postfuse.reduce max %x axes [0] : tensor<3xf32> -> tensor<1xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27
      : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
        tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
        tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
        tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
        tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
        tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
        tensor<3xf32>, tensor<3xi1>, tensor<3xi1>, tensor<1xf32>
}
