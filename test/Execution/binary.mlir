// Each kind of binary op, and select and sum.

// RUN: %check_on_each_target

func.func @main() -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xi1>,
    tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>,
    tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>,
    tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>,
    tensor<5xi8>, tensor<2xui32>, tensor<2xui32>, tensor<2xi1>, tensor<2xi64>,
    tensor<2xi64>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<2x3xi32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xi32>) {
  %x = arith.constant dense<[-3.0, 1.0, 2.0, 6.0]> : tensor<4xf32>
  %y = arith.constant dense<[0.5, 1.0, -4.0, 8.0]> : tensor<4xf32>
  // CHECK: result 0: tensor<4xf32> = [-2.5, 2, -2, 14]
  %0 = postfuse.binary add %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 1: tensor<4xf32> = [-3.5, 0, 6, -2]
  %1 = postfuse.binary sub %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 2: tensor<4xf32> = [-1.5, 1, -8, 48]
  %2 = postfuse.binary mul %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 3: tensor<4xf32> = [-6, 1, -0.5, 0.75]
  %3 = postfuse.binary div %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 4: tensor<4xf32> = [-3, 1, -4, 6]
  %4 = postfuse.binary min %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 5: tensor<4xf32> = [0.5, 1, 2, 8]
  %5 = postfuse.binary max %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 6: tensor<4xf32> = [-1.5, 1, 2, 6]
  %6 = postfuse.binary prelu %x, %y
      : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: result 7: tensor<4xi1> = [0, 1, 0, 0]
  %7 = postfuse.binary eq %x, %y : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  // CHECK: result 8: tensor<4xi1> = [1, 0, 1, 1]
  %8 = postfuse.binary ne %x, %y : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  // CHECK: result 9: tensor<4xi1> = [1, 0, 0, 1]
  %9 = postfuse.binary lt %x, %y : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  // CHECK: result 10: tensor<4xi1> = [1, 1, 0, 1]
  %10 = postfuse.binary le %x, %y : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  // CHECK: result 11: tensor<4xi1> = [0, 0, 1, 0]
  %11 = postfuse.binary gt %x, %y : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>
  // CHECK: result 12: tensor<4xi1> = [0, 1, 1, 0]
  %12 = postfuse.binary ge %x, %y : tensor<4xf32>, tensor<4xf32> -> tensor<4xi1>

  // Integers wrap. Division rounds toward zero, and is defined for any
  // operands.
  %a = arith.constant dense<[-7, 7, 100, -128, 5]> : tensor<5xi8>
  %b = arith.constant dense<[2, -2, 100, -1, 0]> : tensor<5xi8>
  // CHECK: result 13: tensor<5xi8> = [-5, 5, -56, 127, 5]
  %13 = postfuse.binary add %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 14: tensor<5xi8> = [-9, 9, 0, -127, 5]
  %14 = postfuse.binary sub %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 15: tensor<5xi8> = [-14, -14, 16, -128, 0]
  %15 = postfuse.binary mul %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 16: tensor<5xi8> = [-3, -3, 1, -128, 0]
  %16 = postfuse.binary div %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 17: tensor<5xi8> = [-1, 1, 0, 0, 5]
  %17 = postfuse.binary rem %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 18: tensor<5xi8> = [-7, -2, 100, -128, 0]
  %18 = postfuse.binary min %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 19: tensor<5xi8> = [2, 7, 100, -1, 5]
  %19 = postfuse.binary max %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 20: tensor<5xi8> = [-14, 7, 100, -128, 5]
  %20 = postfuse.binary prelu %a, %b
      : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 21: tensor<5xi8> = [0, 6, 100, -128, 0]
  %21 = postfuse.binary and %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 22: tensor<5xi8> = [-5, -1, 100, -1, 5]
  %22 = postfuse.binary or %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>
  // CHECK: result 23: tensor<5xi8> = [-5, -7, 0, 127, 5]
  %23 = postfuse.binary xor %a, %b : tensor<5xi8>, tensor<5xi8> -> tensor<5xi8>

  // Unsigned values with their top bit set are large.
  %u = arith.constant dense<[4294967295, 1]> : tensor<2xui32>
  %v = arith.constant dense<[2, 2147483648]> : tensor<2xui32>
  // CHECK: result 24: tensor<2xui32> = [2147483647, 0]
  %24 = postfuse.binary div %u, %v
      : tensor<2xui32>, tensor<2xui32> -> tensor<2xui32>
  // CHECK: result 25: tensor<2xui32> = [4294967295, 2147483648]
  %25 = postfuse.binary max %u, %v
      : tensor<2xui32>, tensor<2xui32> -> tensor<2xui32>
  // CHECK: result 26: tensor<2xi1> = [0, 1]
  %26 = postfuse.binary lt %u, %v
      : tensor<2xui32>, tensor<2xui32> -> tensor<2xi1>

  // 64-bit integers keep every bit.
  %p = arith.constant dense<[9007199254740993, -9223372036854775808]> : tensor<2xi64>
  %q = arith.constant dense<[3, -1]> : tensor<2xi64>
  // CHECK: result 27: tensor<2xi64> = [27021597764222979, -9223372036854775808]
  %27 = postfuse.binary mul %p, %q
      : tensor<2xi64>, tensor<2xi64> -> tensor<2xi64>
  // CHECK: result 28: tensor<2xi64> = [3002399751580331, -9223372036854775808]
  %28 = postfuse.binary div %p, %q
      : tensor<2xi64>, tensor<2xi64> -> tensor<2xi64>

  // Either operand may repeat.
  %column = arith.constant dense<[[10], [20]]> : tensor<2x1xi32>
  %row = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %mask = arith.constant dense<[[true], [false]]> : tensor<2x1xi1>
  // CHECK: result 29: tensor<2x3xi32> = [9, 8, 7, 19, 18, 17]
  %29 = postfuse.binary sub %column, %row
      : tensor<2x1xi32>, tensor<3xi32> -> tensor<2x3xi32>
  // CHECK: result 30: tensor<2x3xi32> = [-9, -8, -7, -19, -18, -17]
  %30 = postfuse.binary sub %row, %column
      : tensor<3xi32>, tensor<2x1xi32> -> tensor<2x3xi32>
  // CHECK: result 31: tensor<2x3xi32> = [1, 2, 3, 20, 20, 20]
  %31 = postfuse.select %mask, %row, %column
      : tensor<2x1xi1>, tensor<3xi32>, tensor<2x1xi32> -> tensor<2x3xi32>

  // sum reads the earlier output in its own type.
  %old = arith.constant dense<[7, 1, 3, 255]> : tensor<4xui8>
  // CHECK: result 32: tensor<4xf32> = [4, 2, 5, 261]
  %32 = postfuse.sum %x, %old : tensor<4xf32>, tensor<4xui8>
  // CHECK: result 33: tensor<4xf32> = [-1, 0, 2, 132]
  %33 = postfuse.sum %x, %old scale 0.5 zero_point 3
      : tensor<4xf32>, tensor<4xui8>
  %large = arith.constant dense<[16777217, 0, -5, 2147483647]> : tensor<4xi32>
  // CHECK: result 34: tensor<4xi32> = [16777225, 2, -1, -2147483393]
  %34 = postfuse.sum %large, %old zero_point -1 : tensor<4xi32>, tensor<4xui8>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29,
      %30, %31, %32, %33, %34
      : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
        tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xi1>,
        tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>,
        tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>,
        tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>,
        tensor<5xi8>, tensor<2xui32>, tensor<2xui32>, tensor<2xi1>,
        tensor<2xi64>, tensor<2xi64>, tensor<2x3xi32>, tensor<2x3xi32>,
        tensor<2x3xi32>, tensor<4xf32>, tensor<4xf32>, tensor<4xi32>
}
