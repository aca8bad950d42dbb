// Each form of inner product.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<3x3xf32>,
    tensor<2xf32>, tensor<f32>, tensor<2x2xf32>, tensor<2x1x2xf32>,
    tensor<2x2xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<2x2xi32>,
    tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi16>,
    tensor<1x1xi32>, tensor<1x1xi64>, tensor<2x2xi32>, tensor<2x2xi32>,
    tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xf32>, tensor<2x2xi8>,
    tensor<2x2xf32>, tensor<1x2xf32>, tensor<2x2xf32>, tensor<0x2xf32>) {
  %x = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %w = arith.constant dense<[[1.0, 0.0, -1.0], [0.5, 2.0, 1.0]]> : tensor<2x3xf32>
  %bias = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
  // CHECK: result 0: tensor<2x2xf32> = [8, 27.5, 8, 38]
  %0 = postfuse.inner_product %x, %w bias(%bias : tensor<2xf32>)
      : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x2xf32>
  // CHECK: result 1: tensor<2x2xf32> = [-2, -2, 7.5, 18]
  %1 = postfuse.inner_product %x, %w axes "mk,nk->nm"
      : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2x2xf32>
  // CHECK: result 2: tensor<3x3xf32> = [3, 8, 3, 4.5, 10, 3, 6, 12, 3]
  %2 = postfuse.inner_product %x, %w axes "km,kn->mn"
      : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<3x3xf32>
  // CHECK: result 3: tensor<2xf32> = [-2, 18]
  %3 = postfuse.inner_product %x, %w axes "bk,bk->b"
      : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<2xf32>
  // CHECK: result 4: tensor<f32> = [16]
  %4 = postfuse.inner_product %x, %w axes "ij,ij->"
      : tensor<2x3xf32>, tensor<2x3xf32> -> tensor<f32>
  // CHECK: result 5: tensor<2x2xf32> = [100, 200, 200, 400]
  %5 = postfuse.inner_product %bias, %bias axes "m,n->mn"
      : tensor<2xf32>, tensor<2xf32> -> tensor<2x2xf32>

  // A batch axis of extent 1 repeats; without axes, all but the first are
  // summed.
  %batch = arith.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %shared = arith.constant dense<[[[1.0, 10.0], [100.0, 1000.0]]]> : tensor<1x2x2xf32>
  // CHECK: result 6: tensor<2x1x2xf32> = [201, 2010, 403, 4030]
  %6 = postfuse.inner_product %batch, %shared axes "bmk,bkn->bmn"
      : tensor<2x1x2xf32>, tensor<1x2x2xf32> -> tensor<2x1x2xf32>
  // CHECK: result 7: tensor<2x2xf32> = [5, 11, 11, 25]
  %7 = postfuse.inner_product %batch, %batch
      : tensor<2x1x2xf32>, tensor<2x1x2xf32> -> tensor<2x2xf32>

  // Narrow floats are summed in f32: in bf16, 256 + 1 would stay 256.
  %narrow = arith.constant dense<[[256.0, 1.0, 1.0]]> : tensor<1x3xbf16>
  %ones = arith.constant dense<1.0> : tensor<1x3xbf16>
  %eights = arith.constant dense<[[0.5, 2.0, -1.0]]> : tensor<1x3xf8E4M3FN>
  %total = postfuse.inner_product %narrow, %ones
      : tensor<1x3xbf16>, tensor<1x3xbf16> -> tensor<1x1xbf16>
  // CHECK: result 8: tensor<1x1xf32> = [258]
  %8 = postfuse.reorder %total : tensor<1x1xbf16> -> tensor<1x1xf32>
  // CHECK: result 9: tensor<1x1xf32> = [129]
  %9 = postfuse.inner_product %narrow, %eights
      : tensor<1x3xbf16>, tensor<1x3xf8E4M3FN> -> tensor<1x1xf32>

  // Each mix of signs is exact, where pairs of products overflow 16 bits.
  %u = arith.constant dense<[[255, 255], [1, 2]]> : tensor<2x2xui8>
  %s = arith.constant dense<[[127, 127], [-128, -128]]> : tensor<2x2xi8>
  // CHECK: result 10: tensor<2x2xi32> = [64770, -65280, 381, -384]
  %10 = postfuse.inner_product %u, %s
      : tensor<2x2xui8>, tensor<2x2xi8> -> tensor<2x2xi32>
  // CHECK: result 11: tensor<2x2xi32> = [64770, 381, -65280, -384]
  %11 = postfuse.inner_product %s, %u
      : tensor<2x2xi8>, tensor<2x2xui8> -> tensor<2x2xi32>
  // CHECK: result 12: tensor<2x2xi32> = [130050, 765, 765, 5]
  %12 = postfuse.inner_product %u, %u
      : tensor<2x2xui8>, tensor<2x2xui8> -> tensor<2x2xi32>
  // CHECK: result 13: tensor<2x2xi32> = [32258, -32512, -32512, 32768]
  %13 = postfuse.inner_product %s, %s
      : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xi32>
  // CHECK: result 14: tensor<2x2xi16> = [32767, -32768, 381, -384]
  %14 = postfuse.inner_product %u, %s
      : tensor<2x2xui8>, tensor<2x2xi8> -> tensor<2x2xi16>

  // The sum wraps in i32, unless the result has 64 bits.
  %big = arith.constant dense<[[65537, 3]]> : tensor<1x2xi32>
  // CHECK: result 15: tensor<1x1xi32> = [131082]
  %15 = postfuse.inner_product %big, %big
      : tensor<1x2xi32>, tensor<1x2xi32> -> tensor<1x1xi32>
  // CHECK: result 16: tensor<1x1xi64> = [4295098378]
  %16 = postfuse.inner_product %big, %big
      : tensor<1x2xi32>, tensor<1x2xi32> -> tensor<1x1xi64>

  // Zero points for the tensor, each row and each group.
  %a = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xui8>
  %b = arith.constant dense<[[1, 1, 1, 1], [-1, 2, 0, 3]]> : tensor<2x4xi4>
  %zero = arith.constant dense<2> : tensor<i32>
  %row_zeros = arith.constant dense<[[1], [-1]]> : tensor<2x1xi8>
  %group_zeros = arith.constant dense<[[0, 1], [2, 0]]> : tensor<2x2xi4>
  // CHECK: result 17: tensor<2x2xi32> = [2, 7, 18, 23]
  %17 = postfuse.inner_product %a, %b source_zero_point(%zero : tensor<i32>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xi32>
  // CHECK: result 18: tensor<2x2xi32> = [0, 9, 0, 41]
  %18 = postfuse.inner_product %a, %b source_zero_point(%zero : tensor<i32>)
      weights_zero_point(%row_zeros : tensor<2x1xi8>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xi32>
  // CHECK: result 19: tensor<2x2xi32> = [3, 9, 11, 9]
  %19 = postfuse.inner_product %a, %b
      weights_zero_point(%group_zeros : tensor<2x2xi4>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xi32>

  // The plain sums are 10, 15, 26 and 31. Scales come before the bias.
  %half = arith.constant dense<0.5> : tensor<f32>
  %row_scales = arith.constant dense<[[1.0], [4.0]]> : tensor<2x1xf32>
  %group_scales = arith.constant dense<[[1.0, 10.0], [0.5, 2.0]]> : tensor<2x2xf16>
  %integer_bias = arith.constant dense<[16777217, -15]> : tensor<2xi32>
  // CHECK: result 20: tensor<2x2xi32> = [16777227, 0, 16777243, 16]
  %20 = postfuse.inner_product %a, %b bias(%integer_bias : tensor<2xi32>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xi32>
  // CHECK: result 21: tensor<2x2xf32> = [15, 50, 23, 82]
  %21 = postfuse.inner_product %a, %b bias(%bias : tensor<2xf32>)
      source_scale(%half : tensor<f32>)
      weights_scale(%row_scales : tensor<2x1xf32>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xf32>
  // CHECK: result 22: tensor<2x2xi8> = [5, 8, 13, 16]
  %22 = postfuse.inner_product %a, %b source_scale(%half : tensor<f32>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xi8>
  // CHECK: result 23: tensor<2x2xf32> = [73, 25.5, 644, 206]
  %23 = postfuse.inner_product %a, %b
      source_scale(%row_scales : tensor<2x1xf32>)
      weights_scale(%group_scales : tensor<2x2xf16>)
      : tensor<2x4xui8>, tensor<2x4xi4> -> tensor<2x2xf32>

  // 4-bit weights under float activations.
  %activations = arith.constant dense<[[0.5, 1.0, 2.0, -1.0]]> : tensor<1x4xf32>
  // CHECK: result 24: tensor<1x2xf32> = [1.5, -6.75]
  %24 = postfuse.inner_product %activations, %b
      weights_scale(%group_scales : tensor<2x2xf16>)
      weights_zero_point(%group_zeros : tensor<2x2xi4>)
      : tensor<1x4xf32>, tensor<2x4xi4> -> tensor<1x2xf32>

  // With nothing to sum, the chain runs on zeros.
  %empty = arith.constant dense<> : tensor<2x0xf32>
  %biased = postfuse.inner_product %empty, %empty bias(%bias : tensor<2xf32>)
      : tensor<2x0xf32>, tensor<2x0xf32> -> tensor<2x2xf32>
  // CHECK: result 25: tensor<2x2xf32> = [21, 41, 21, 41]
  %25 = postfuse.eltwise linear %biased alpha 2.0 beta 1.0 : tensor<2x2xf32>
  %no_rows = arith.constant dense<> : tensor<0x3xf32>
  // CHECK: result 26: tensor<0x2xf32> = []
  %26 = postfuse.inner_product %no_rows, %w
      : tensor<0x3xf32>, tensor<2x3xf32> -> tensor<0x2xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26
      : tensor<2x2xf32>, tensor<2x2xf32>, tensor<3x3xf32>, tensor<2xf32>,
        tensor<f32>, tensor<2x2xf32>, tensor<2x1x2xf32>, tensor<2x2xf32>,
        tensor<1x1xf32>, tensor<1x1xf32>, tensor<2x2xi32>, tensor<2x2xi32>,
        tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi16>, tensor<1x1xi32>,
        tensor<1x1xi64>, tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>,
        tensor<2x2xi32>, tensor<2x2xf32>, tensor<2x2xi8>, tensor<2x2xf32>,
        tensor<1x2xf32>, tensor<2x2xf32>, tensor<0x2xf32>
}
