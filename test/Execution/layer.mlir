// A quantized layer as one chain with two results, and the same ops left for
// the compiler to fuse.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x4xi32>, tensor<2x4xi8>, tensor<2x4xi8>) {
  %x = arith.constant dense<[[200, 10], [3, 255]]> : tensor<2x2xui8>
  %w = arith.constant dense<[[100, 1], [-100, 1], [2, 50], [1, -1]]> : tensor<4x2xi8>
  %bias = arith.constant dense<[0, 20000, -100, 2]> : tensor<4xi32>

  // CHECK: result 0: tensor<2x4xi32> = [20010, 10, 800, 192, 555, 19955, 12656, -250]
  // CHECK: result 1: tensor<2x4xi8> = [127, 6, 0, 1, 4, 98, 127, 0]
  %chain:2 = postfuse.chain -> tensor<2x4xi32>, tensor<2x4xi8> {
    %sums = postfuse.inner_product %x, %w
        : tensor<2x2xui8>, tensor<4x2xi8> -> tensor<2x4xi32>
    %biased = postfuse.binary add %sums, %bias
        : tensor<2x4xi32>, tensor<4xi32> -> tensor<2x4xi32>
    %shifted = postfuse.shift right %biased by 7 : tensor<2x4xi32>
    %positive = postfuse.eltwise relu %shifted : tensor<2x4xi32>
    %bytes = postfuse.reorder %positive : tensor<2x4xi32> -> tensor<2x4xi8>
    %shuffled = postfuse.shuffle %bytes axis 1 groups 2 : tensor<2x4xi8>
    postfuse.yield %biased, %shuffled : tensor<2x4xi32>, tensor<2x4xi8>
  }

  %sums = postfuse.inner_product %x, %w
      : tensor<2x2xui8>, tensor<4x2xi8> -> tensor<2x4xi32>
  %biased = postfuse.binary add %sums, %bias
      : tensor<2x4xi32>, tensor<4xi32> -> tensor<2x4xi32>
  %shifted = postfuse.shift right %biased by 7 : tensor<2x4xi32>
  %positive = postfuse.eltwise relu %shifted : tensor<2x4xi32>
  %bytes = postfuse.reorder %positive : tensor<2x4xi32> -> tensor<2x4xi8>
  %shuffled = postfuse.shuffle %bytes axis 1 groups 2 : tensor<2x4xi8>
  // CHECK: result 2: tensor<2x4xi8> = [127, 6, 0, 1, 4, 98, 127, 0]

  return %chain#0, %chain#1, %shuffled
      : tensor<2x4xi32>, tensor<2x4xi8>, tensor<2x4xi8>
}
