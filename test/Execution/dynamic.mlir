// Extents that are known only at run time. The argument's values do not matter:
// it only gives a row count.

// RUN: %check_on_each_target

func.func @main(%unknown: tensor<?xi8>)
    -> (tensor<1x2xi32>, tensor<1x2xi32>, tensor<4xi32>, tensor<2x2xi32>) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %rows = tensor.dim %unknown, %zero : tensor<?xi8>
  %more = arith.addi %rows, %two : index
  %count = arith.muli %more, %two : index

  // [3, -5], and then rows of zeros.
  %first = arith.constant dense<[[3, -5]]> : tensor<1x2xi32>
  %nothing = arith.constant dense<0> : tensor<i32>
  %padded = postfuse.pad %first with %nothing low [0, 0] extents(%more)
      : tensor<1x2xi32>, tensor<i32> -> tensor<?x2xi32>

  // CHECK: result 0: tensor<1x2xi32> = [3, -5]
  %0 = postfuse.reduce sum %padded axes [0] : tensor<?x2xi32> -> tensor<1x2xi32>

  // CHECK: result 1: tensor<1x2xi32> = [13, 20]
  %bias = arith.constant dense<[10, 20]> : tensor<2xi32>
  %repeated = postfuse.broadcast %bias extents(%more)
      : tensor<2xi32> -> tensor<?x2xi32>
  %biased = postfuse.binary add %padded, %repeated
      : tensor<?x2xi32>, tensor<?x2xi32> -> tensor<?x2xi32>
  %1 = postfuse.reduce max %biased axes [0] : tensor<?x2xi32> -> tensor<1x2xi32>

  // CHECK: result 2: tensor<4xi32> = [13, 15, 10, 20]
  %flat = postfuse.reshape %biased extents(%count)
      : tensor<?x2xi32> -> tensor<?xi32>
  %2 = postfuse.slice %flat offsets [0] steps [1] : tensor<?xi32> -> tensor<4xi32>

  // CHECK: result 3: tensor<2x2xi32> = [39, 45, -65, -75]
  %3 = postfuse.inner_product %padded, %biased axes "km,kn->mn"
      : tensor<?x2xi32>, tensor<?x2xi32> -> tensor<2x2xi32>

  return %0, %1, %2, %3
      : tensor<1x2xi32>, tensor<1x2xi32>, tensor<4xi32>, tensor<2x2xi32>
}
