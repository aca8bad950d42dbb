// RUN: postfuse-run %s | FileCheck %s --match-full-lines

func.func @main() -> (tensor<6xf32>, tensor<bf16>, tensor<2x0xui8>,
                      tensor<3xi4>, tensor<70xf16>) {
  // CHECK: result 0: tensor<6xf32> = [0.1, -0, inf, -inf, nan, 1e+20]
  %0 = arith.constant dense<[0.1, -0.0, 0x7F800000, 0xFF800000, 0xFFC00000, 1.0e20]>
      : tensor<6xf32>
  // CHECK: result 1: tensor<bf16> = [1.5]
  %1 = arith.constant dense<1.5> : tensor<bf16>
  // CHECK: result 2: tensor<2x0xui8> = []
  %2 = arith.constant dense<> : tensor<2x0xui8>
  // CHECK: result 3: tensor<3xi4> = [-8, 7, -1]
  %3 = arith.constant dense<[-8, 7, -1]> : tensor<3xi4>

  // CHECK: result 4: tensor<70xf16> = [-1, nan, 70, 0, 0, 0, 0, 0, ...] min -1, max 70, mean 1, 1 nan
  %first = arith.constant dense<[-1.0, 0x7E00, 70.0]> : tensor<3xf16>
  %zero = arith.constant dense<0.0> : tensor<f16>
  %4 = postfuse.pad %first with %zero low [0]
      : tensor<3xf16>, tensor<f16> -> tensor<70xf16>
  return %0, %1, %2, %3, %4
      : tensor<6xf32>, tensor<bf16>, tensor<2x0xui8>, tensor<3xi4>, tensor<70xf16>
}
