// C's inverse, hyperbolic and remaining functions, in ten-thousandths. The
// expected values are Python's, in f64.

// RUN: %check_on_each_target

!floats = tensor<4xf32>
!digits = tensor<4xi32>

func.func @main() -> (!digits, !digits, !digits, !digits, !digits,
    !digits, !digits, !digits, !digits, !digits, !digits, !digits, !digits,
    !floats) {
  %x = arith.constant dense<[-3.0, -0.75, 0.25, 2.0]> : !floats
  %within = arith.constant dense<[-0.875, -0.25, 0.125, 0.5]> : !floats
  %above = arith.constant dense<[1.0, 1.25, 3.5, 900.0]> : !floats
  %unit = arith.constant dense<1.0e-4> : tensor<f32>

  %tan = postfuse.eltwise tan %x : !floats
  // CHECK: result 0: tensor<4xi32> = [1425, -9316, 2553, -21850]
  %0 = postfuse.reorder %tan output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %asin = postfuse.eltwise asin %within : !floats
  // CHECK: result 1: tensor<4xi32> = [-10654, -2527, 1253, 5236]
  %1 = postfuse.reorder %asin output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %acos = postfuse.eltwise acos %within : !floats
  // CHECK: result 2: tensor<4xi32> = [26362, 18235, 14455, 10472]
  %2 = postfuse.reorder %acos output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %atan = postfuse.eltwise atan %x : !floats
  // CHECK: result 3: tensor<4xi32> = [-12490, -6435, 2450, 11071]
  %3 = postfuse.reorder %atan output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %sinh = postfuse.eltwise sinh %x : !floats
  // CHECK: result 4: tensor<4xi32> = [-100179, -8223, 2526, 36269]
  %4 = postfuse.reorder %sinh output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %cosh = postfuse.eltwise cosh %x : !floats
  // CHECK: result 5: tensor<4xi32> = [100677, 12947, 10314, 37622]
  %5 = postfuse.reorder %cosh output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %asinh = postfuse.eltwise asinh %x : !floats
  // CHECK: result 6: tensor<4xi32> = [-18184, -6931, 2475, 14436]
  %6 = postfuse.reorder %asinh output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %acosh = postfuse.eltwise acosh %above : !floats
  // CHECK: result 7: tensor<4xi32> = [0, 6931, 19248, 74955]
  %7 = postfuse.reorder %acosh output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %atanh = postfuse.eltwise atanh %within : !floats
  // CHECK: result 8: tensor<4xi32> = [-13540, -2554, 1257, 5493]
  %8 = postfuse.reorder %atanh output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %log10 = postfuse.eltwise log10 %above : !floats
  // CHECK: result 9: tensor<4xi32> = [0, 969, 5441, 29542]
  %9 = postfuse.reorder %log10 output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %erfc = postfuse.eltwise erfc %x : !floats
  // CHECK: result 10: tensor<4xi32> = [20000, 17112, 7237, 47]
  %10 = postfuse.reorder %erfc output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %cbrt = postfuse.eltwise cbrt %x : !floats
  // CHECK: result 11: tensor<4xi32> = [-14422, -9086, 6300, 12599]
  %11 = postfuse.reorder %cbrt output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  %atan2 = postfuse.binary atan2 %within, %x : !floats, !floats -> !floats
  // CHECK: result 12: tensor<4xi32> = [-28578, -28198, 4636, 2450]
  %12 = postfuse.reorder %atan2 output_scale(%unit : tensor<f32>)
      : !floats -> !digits

  // The remainder is exact, however large the quotient: 2^100 leaves 1 by 3.
  %dividends = arith.constant dense<[5.5, -5.5, 0x71800000, 1.0]> : !floats
  %divisors = arith.constant dense<[-2.0, 2.0, 3.0, 0x7F800000]> : !floats
  // CHECK: result 13: tensor<4xf32> = [1.5, -1.5, 1, 1]
  %13 = postfuse.binary rem %dividends, %divisors : !floats, !floats -> !floats

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13 :
      !digits, !digits, !digits, !digits, !digits, !digits, !digits, !digits,
      !digits, !digits, !digits, !digits, !digits, !floats
}
