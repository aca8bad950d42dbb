// Means, softmaxes and norms of half floats round once. In each of these an
// intermediate value is beyond 65504, and the input and the result are not.

// RUN: postfuse-run %s --entry=mean --check | FileCheck %s --check-prefix=MEAN
// RUN: postfuse-run %s --entry=softmax --check | FileCheck %s --check-prefix=SOFTMAX
// RUN: postfuse-run %s --entry=layer_norm --check | FileCheck %s --check-prefix=LAYER
// RUN: postfuse-run %s --entry=wrapped --check | FileCheck %s --check-prefix=WRAPPED
// RUN: postfuse-run %s --entry=length --check | FileCheck %s --check-prefix=LENGTH
// RUN: postfuse-run %s --entry=plain_sum --check | FileCheck %s --check-prefix=PLAIN

// MEAN: tensor<1x1xf16> = [300]
func.func @mean() -> tensor<1x1xf16> {
  %x = arith.constant dense<300.0> : tensor<32x32xf16>
  %part = arith.constant dense<9.765625e-4> : tensor<1x1xf16>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<32x32xf16>) -> tensor<1x32xf16>
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<1x32xf16>) -> tensor<1x1xf16>
  %2 = tosa.mul %1, %part, %shift
      : (tensor<1x1xf16>, tensor<1x1xf16>, tensor<1xi8>) -> tensor<1x1xf16>
  return %2 : tensor<1x1xf16>
}

// 2^-17
// SOFTMAX: tensor<1xf16> = [7.629{{[0-9]*}}e-06]
func.func @softmax() -> tensor<1xf16> {
  %x = arith.constant dense<3.0> : tensor<131072xf16>
  %empty = tensor.empty() : tensor<131072xf16>
  %0 = linalg.softmax dimension(0) ins(%x : tensor<131072xf16>)
      outs(%empty : tensor<131072xf16>) -> tensor<131072xf16>
  %1 = tensor.extract_slice %0[5] [1] [1] : tensor<131072xf16> to tensor<1xf16>
  return %1 : tensor<1xf16>
}

// The mean is 100 and the deviation is 300.
// LAYER: tensor<1x4xf16> = [2, -2, 2, -2]
!row = tensor<1x4xf16>
!one = tensor<1x1xf16>
func.func @layer_norm() -> !row {
  %x = arith.constant dense<[[400.0, -200.0, 400.0, -200.0]]> : !row
  %count = arith.constant dense<4.0> : tensor<f16>
  %gain = arith.constant dense<2.0> : tensor<f16>
  %sum = postfuse.reduce sum %x axes [1] : !row -> !one
  %mean = postfuse.binary div %sum, %count : !one, tensor<f16> -> !one
  %centred = postfuse.binary sub %x, %mean : !row, !one -> !row
  %squares = postfuse.binary mul %centred, %centred : !row, !row -> !row
  %total = postfuse.reduce sum %squares axes [1] : !row -> !one
  %variance = postfuse.binary div %total, %count : !one, tensor<f16> -> !one
  %deviation = postfuse.eltwise sqrt %variance : !one
  %unit = postfuse.binary div %centred, %deviation : !row, !one -> !row
  %y = postfuse.binary mul %unit, %gain : !row, tensor<f16> -> !row
  return %y : !row
}

// The sum alone is wide already, as in a translation of each op by itself.
// WRAPPED: tensor<1x1xf16> = [250]
func.func @wrapped() -> !one {
  %x = arith.constant dense<[[300.0, 0.0, 400.0, 0.0]]> : !row
  %count = arith.constant dense<4.0> : tensor<f32>
  %squares = postfuse.eltwise square %x : !row
  %terms = postfuse.cast %squares : !row -> tensor<1x4xf32>
  %sum = postfuse.reduce sum %terms axes [1] : tensor<1x4xf32> -> tensor<1x1xf32>
  %wide = postfuse.binary div %sum, %count : tensor<1x1xf32>, tensor<f32> -> tensor<1x1xf32>
  %mean = postfuse.cast %wide : tensor<1x1xf32> -> !one
  %root = postfuse.eltwise sqrt %mean : !one
  return %root : !one
}

// LENGTH: tensor<1xf16> = [500]
func.func @length() -> tensor<1xf16> {
  %x = arith.constant dense<[[300.0, 0.0, 400.0, 0.0]]> : !row
  %0 = postfuse.inner_product %x, %x axes "mk,mk->m" : !row, !row -> tensor<1xf16>
  %1 = postfuse.eltwise sqrt %0 : tensor<1xf16>
  return %1 : tensor<1xf16>
}

// This is no such formula, so the sum is rounded to 2048 as it says.
// PLAIN: tensor<1x1xf16> = [0]
func.func @plain_sum() -> !one {
  %x = arith.constant dense<[[2048.0, 1.0, 0.0, 0.0]]> : !row
  %most = arith.constant dense<2048.0> : !one
  %0 = postfuse.reduce sum %x axes [1] : !row -> !one
  %1 = postfuse.binary sub %0, %most : !one, !one -> !one
  return %1 : !one
}
