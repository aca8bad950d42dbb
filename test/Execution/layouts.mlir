// A layout changes where values lie and never what they are. Each is written by
// one kernel and read by another: the chains keep them apart.

// RUN: %check_on_each_target

func.func @main() -> (tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>,
    tensor<2x1x1x2xi8>, tensor<2x3x1x2xi8, #postfuse.tag<"dcba">>,
    tensor<2x1x1x2xi8>, tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">>,
    tensor<2x1x1x2xi8>, tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">>,
    tensor<2x1x1x2xi8>, tensor<2x3x1x2xi8, #postfuse.tag<"BAcd2a2b2a">>,
    tensor<2x1x1x2xi8>, tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>>,
    tensor<2x1x1x2xi8>, tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>,
    tensor<2x2xi32>) {
  %x = arith.constant dense<[[[[1, 2]], [[3, 4]], [[5, 6]]], [[[7, 8]], [[9, 10]], [[11, 12]]]]> : tensor<2x3x1x2xi8>

  %nhwc = postfuse.chain -> tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">> {
    %stored = postfuse.eltwise linear %x alpha 1.0 beta 10.0 : tensor<2x3x1x2xi8>
        -> tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>
    postfuse.yield %stored : tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>
  }
  // CHECK: result 0: {{.*}} = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  // CHECK: result 1: tensor<2x1x1x2xi8> = [39, 42, 57, 60]
  %1 = postfuse.reduce sum %nhwc axes [1]
      : tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">> -> tensor<2x1x1x2xi8>

  %reversed = postfuse.chain -> tensor<2x3x1x2xi8, #postfuse.tag<"dcba">> {
    %stored = postfuse.eltwise linear %x alpha 1.0 beta 10.0 : tensor<2x3x1x2xi8>
        -> tensor<2x3x1x2xi8, #postfuse.tag<"dcba">>
    postfuse.yield %stored : tensor<2x3x1x2xi8, #postfuse.tag<"dcba">>
  }
  // CHECK: result 2: {{.*}} = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  // CHECK: result 3: tensor<2x1x1x2xi8> = [39, 42, 57, 60]
  %3 = postfuse.reduce sum %reversed axes [1]
      : tensor<2x3x1x2xi8, #postfuse.tag<"dcba">> -> tensor<2x1x1x2xi8>

  %blocked = postfuse.chain -> tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">> {
    %stored = postfuse.eltwise linear %x alpha 1.0 beta 10.0 : tensor<2x3x1x2xi8>
        -> tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">>
    postfuse.yield %stored : tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">>
  }
  // CHECK: result 4: {{.*}} = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  // CHECK: result 5: tensor<2x1x1x2xi8> = [39, 42, 57, 60]
  %5 = postfuse.reduce sum %blocked axes [1]
      : tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">> -> tensor<2x1x1x2xi8>

  %two_blocks = postfuse.chain -> tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">> {
    %stored = postfuse.eltwise linear %x alpha 1.0 beta 10.0 : tensor<2x3x1x2xi8>
        -> tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">>
    postfuse.yield %stored : tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">>
  }
  // CHECK: result 6: {{.*}} = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  // CHECK: result 7: tensor<2x1x1x2xi8> = [39, 42, 57, 60]
  %7 = postfuse.reduce sum %two_blocks axes [1]
      : tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">> -> tensor<2x1x1x2xi8>

  %split_twice = postfuse.chain -> tensor<2x3x1x2xi8, #postfuse.tag<"BAcd2a2b2a">> {
    %stored = postfuse.eltwise linear %x alpha 1.0 beta 10.0 : tensor<2x3x1x2xi8>
        -> tensor<2x3x1x2xi8, #postfuse.tag<"BAcd2a2b2a">>
    postfuse.yield %stored : tensor<2x3x1x2xi8, #postfuse.tag<"BAcd2a2b2a">>
  }
  // CHECK: result 8: {{.*}} = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  // CHECK: result 9: tensor<2x1x1x2xi8> = [39, 42, 57, 60]
  %9 = postfuse.reduce sum %split_twice axes [1]
      : tensor<2x3x1x2xi8, #postfuse.tag<"BAcd2a2b2a">> -> tensor<2x1x1x2xi8>

  %strided = postfuse.chain -> tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>> {
    %stored = postfuse.eltwise linear %x alpha 1.0 beta 10.0 : tensor<2x3x1x2xi8>
        -> tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>>
    postfuse.yield %stored : tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>>
  }
  // CHECK: result 10: {{.*}} = [11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22]
  // CHECK: result 11: tensor<2x1x1x2xi8> = [39, 42, 57, 60]
  %11 = postfuse.reduce sum %strided axes [1]
      : tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>> -> tensor<2x1x1x2xi8>

  // Operands in different layouts meet.
  // CHECK: result 12: {{.*}} = [22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44]
  %12 = postfuse.binary add %blocked, %strided
      : tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">>, tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>> -> tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>
  // CHECK: result 13: tensor<2x2xi32> = [301, 787, 427, 1129]
  %13 = postfuse.inner_product %two_blocks, %x
      : tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">>, tensor<2x3x1x2xi8> -> tensor<2x2xi32>

  return %nhwc, %1, %reversed, %3, %blocked, %5, %two_blocks, %7, %split_twice,
      %9, %strided, %11, %12, %13
      : tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>, tensor<2x1x1x2xi8>,
        tensor<2x3x1x2xi8, #postfuse.tag<"dcba">>, tensor<2x1x1x2xi8>,
        tensor<2x3x1x2xi8, #postfuse.tag<"nChw16c">>, tensor<2x1x1x2xi8>,
        tensor<2x3x1x2xi8, #postfuse.tag<"ABcd2b4a">>, tensor<2x1x1x2xi8>,
        tensor<2x3x1x2xi8, #postfuse.tag<"BAcd2a2b2a">>, tensor<2x1x1x2xi8>,
        tensor<2x3x1x2xi8, #postfuse.strides<2, 17, 1, 5>>, tensor<2x1x1x2xi8>,
        tensor<2x3x1x2xi8, #postfuse.tag<"nhwc">>, tensor<2x2xi32>
}

// The padding of each result is zero, though the chain would make it 10.
// RUN: postfuse-run %s --no-fold --check
// RUN: postfuse-run %s --no-fold --check --isa=avx2
