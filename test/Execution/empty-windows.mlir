// A window that holds nothing but padding.

// RUN: %check_on_each_target

func.func @main() -> tensor<1x1x2xf32> {
  // A type without infinities has its least value as the identity of `max`.
  // CHECK: result 0: tensor<1x1x2xf32> = [2, -448]
  %x = arith.constant dense<[[[2.0, 4.0]]]> : tensor<1x1x2xf8E4M3FN>
  %pooled = postfuse.pool max %x sizes [1] strides [2] high [1]
      : tensor<1x1x2xf8E4M3FN> -> tensor<1x1x2xf8E4M3FN>
  %0 = postfuse.reorder %pooled : tensor<1x1x2xf8E4M3FN> -> tensor<1x1x2xf32>
  return %0 : tensor<1x1x2xf32>
}
