// The algorithms that are approximated, in ten-thousandths. The expected values
// are their formulas, evaluated in f64.

// RUN: %check_on_each_target

func.func @main() -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
    tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
    tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
    tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
    tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<2xi32>) {
  %x = arith.constant dense<[-3.0, -0.75, 0.25, 2.0]> : tensor<4xf32>
  %positive = arith.constant dense<[0.25, 0.75, 3.5, 9.0]> : tensor<4xf32>
  %unit = arith.constant dense<1.0e-4> : tensor<f32>

  %elu = postfuse.eltwise elu %x alpha 0.5 : tensor<4xf32>
  // CHECK: result 0: tensor<4xi32> = [-4751, -2638, 2500, 20000]
  %0 = postfuse.reorder %elu output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %exp = postfuse.eltwise exp %x : tensor<4xf32>
  // CHECK: result 1: tensor<4xi32> = [498, 4724, 12840, 73891]
  %1 = postfuse.reorder %exp output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %exp2 = postfuse.eltwise exp2 %x : tensor<4xf32>
  // CHECK: result 2: tensor<4xi32> = [1250, 5946, 11892, 40000]
  %2 = postfuse.reorder %exp2 output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %expm1 = postfuse.eltwise expm1 %x : tensor<4xf32>
  // CHECK: result 3: tensor<4xi32> = [-9502, -5276, 2840, 63891]
  %3 = postfuse.reorder %expm1 output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %tanh = postfuse.eltwise tanh %x : tensor<4xf32>
  // CHECK: result 4: tensor<4xi32> = [-9951, -6351, 2449, 9640]
  %4 = postfuse.reorder %tanh output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %logistic = postfuse.eltwise logistic %x : tensor<4xf32>
  // CHECK: result 5: tensor<4xi32> = [474, 3208, 5622, 8808]
  %5 = postfuse.reorder %logistic output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %swish = postfuse.eltwise swish %x alpha 1.5 : tensor<4xf32>
  // CHECK: result 6: tensor<4xi32> = [-330, -1838, 1482, 19051]
  %6 = postfuse.reorder %swish output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %soft_relu = postfuse.eltwise soft_relu %x alpha 1.0 : tensor<4xf32>
  // CHECK: result 7: tensor<4xi32> = [486, 3869, 8259, 21269]
  %7 = postfuse.reorder %soft_relu output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %soft_relu_again = postfuse.eltwise soft_relu %x alpha -2.0 : tensor<4xf32>
  // CHECK: result 8: tensor<4xi32> = [-30012, -8507, -2370, -91]
  %8 = postfuse.reorder %soft_relu_again output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %mish = postfuse.eltwise mish %x : tensor<4xf32>
  // CHECK: result 9: tensor<4xi32> = [-1456, -2765, 1696, 19440]
  %9 = postfuse.reorder %mish output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %gelu_erf = postfuse.eltwise gelu_erf %x : tensor<4xf32>
  // CHECK: result 10: tensor<4xi32> = [-40, -1700, 1497, 19545]
  %10 = postfuse.reorder %gelu_erf output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %gelu_tanh = postfuse.eltwise gelu_tanh %x : tensor<4xf32>
  // CHECK: result 11: tensor<4xi32> = [-36, -1700, 1497, 19546]
  %11 = postfuse.reorder %gelu_tanh output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %erf = postfuse.eltwise erf %x : tensor<4xf32>
  // CHECK: result 12: tensor<4xi32> = [-10000, -7112, 2763, 9953]
  %12 = postfuse.reorder %erf output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %sin = postfuse.eltwise sin %x : tensor<4xf32>
  // CHECK: result 13: tensor<4xi32> = [-1411, -6816, 2474, 9093]
  %13 = postfuse.reorder %sin output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %cos = postfuse.eltwise cos %x : tensor<4xf32>
  // CHECK: result 14: tensor<4xi32> = [-9900, 7317, 9689, -4161]
  %14 = postfuse.reorder %cos output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %pow = postfuse.eltwise pow %x alpha 0.25 beta 3.0 : tensor<4xf32>
  // CHECK: result 15: tensor<4xi32> = [-67500, -1055, 39, 20000]
  %15 = postfuse.reorder %pow output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %pow_again = postfuse.eltwise pow %positive alpha 2.0 beta -0.75
      : tensor<4xf32>
  // CHECK: result 16: tensor<4xi32> = [56569, 24816, 7816, 3849]
  %16 = postfuse.reorder %pow_again output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %log = postfuse.eltwise log %positive : tensor<4xf32>
  // CHECK: result 17: tensor<4xi32> = [-13863, -2877, 12528, 21972]
  %17 = postfuse.reorder %log output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %log2 = postfuse.eltwise log2 %positive : tensor<4xf32>
  // CHECK: result 18: tensor<4xi32> = [-20000, -4150, 18074, 31699]
  %18 = postfuse.reorder %log2 output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %log1p = postfuse.eltwise log1p %positive : tensor<4xf32>
  // CHECK: result 19: tensor<4xi32> = [2231, 5596, 15041, 23026]
  %19 = postfuse.reorder %log1p output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %rsqrt = postfuse.eltwise rsqrt %positive : tensor<4xf32>
  // CHECK: result 20: tensor<4xi32> = [20000, 11547, 5345, 3333]
  %20 = postfuse.reorder %rsqrt output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>

  %power = postfuse.binary pow %positive, %x
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  %units = postfuse.reorder %power output_scale(%unit : tensor<f32>)
      : tensor<4xf32> -> tensor<4xi32>
  // CHECK: result 21: tensor<2xi32> = [12408, 13678]
  %21 = postfuse.slice %units offsets [1] steps [1]
      : tensor<4xi32> -> tensor<2xi32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21
      : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
        tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
        tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
        tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
        tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>,
        tensor<4xi32>, tensor<2xi32>
}
