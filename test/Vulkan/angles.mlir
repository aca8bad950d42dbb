// An angle that is not finite gives NaN, also where a driver folds `x * 0`.

// RUN: %check_on_each_driver --no-fold

func.func @main() -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %x = arith.constant dense<[0x7FC00000, 0xFF800000, 0x7F800000, 3.0]> : tensor<4xf32>
  %0 = postfuse.eltwise sin %x : tensor<4xf32>
  %1 = postfuse.eltwise cos %x : tensor<4xf32>
  %2 = postfuse.eltwise tan %x : tensor<4xf32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
