// Upstream's range analysis sees through graph ops. Each function compares a
// result with a bound, and the comparison folds if the range decides it.

// RUN: postfuse-opt %s --int-range-optimizations | FileCheck %s

// CHECK-LABEL: @inner_product
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK: return %[[TRUE]], %[[OPEN]]
func.func @inner_product(%x: tensor<2x4xui8>, %w: tensor<3x4xi8>)
    -> (tensor<2x3xi1>, tensor<2x3xi1>) {
  // The greatest sum is 4 * 255 * 127.
  %most = arith.constant dense<129540> : tensor<2x3xi32>
  %y = postfuse.inner_product %x, %w
      : tensor<2x4xui8>, tensor<3x4xi8> -> tensor<2x3xi32>
  %0 = arith.cmpi sle, %y, %most : tensor<2x3xi32>
  %1 = arith.cmpi slt, %y, %most : tensor<2x3xi32>
  return %0, %1 : tensor<2x3xi1>, tensor<2x3xi1>
}

// The same bits are 128..255 as `ui8`, and negative as `i8`.
// CHECK-LABEL: @signedness
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: return %[[TRUE]], %[[TRUE]]
func.func @signedness(%x: tensor<4xui8>, %y: tensor<4xi8>)
    -> (tensor<4xi1>, tensor<4xi1>) {
  %half = arith.constant dense<128> : tensor<ui8>
  %high = postfuse.binary max %x, %half
      : tensor<4xui8>, tensor<ui8> -> tensor<4xui8>
  %wide = postfuse.cast %high : tensor<4xui8> -> tensor<4xi32>
  %bound = arith.constant dense<128> : tensor<4xi32>
  %0 = arith.cmpi sge, %wide, %bound : tensor<4xi32>

  %sign = arith.constant dense<128> : tensor<4xi8>
  %bits = arith.maxui %y, %sign : tensor<4xi8>
  %zero = arith.constant dense<0> : tensor<i8>
  %1 = postfuse.binary lt %bits, %zero : tensor<4xi8>, tensor<i8> -> tensor<4xi1>
  return %0, %1 : tensor<4xi1>, tensor<4xi1>
}

// CHECK-LABEL: @through_a_chain
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: return %[[TRUE]]
func.func @through_a_chain(%x: tensor<4xf32>) -> tensor<4xi1> {
  %y = postfuse.chain -> tensor<4xi32> {
    %0 = postfuse.eltwise exp %x : tensor<4xf32>
    %1 = postfuse.reorder %0 : tensor<4xf32> -> tensor<4xui8>
    %2 = postfuse.cast %1 : tensor<4xui8> -> tensor<4xi32>
    %3 = postfuse.shift right %2 by 4 : tensor<4xi32>
    postfuse.yield %3 : tensor<4xi32>
  }
  %bound = arith.constant dense<16> : tensor<4xi32>
  %0 = arith.cmpi ult, %y, %bound : tensor<4xi32>
  return %0 : tensor<4xi1>
}

// A constant cannot stand in a chain.
// CHECK-LABEL: @constant_in_a_chain
// CHECK-NEXT: arith.constant dense<0> : tensor<4xi32>
// CHECK-NEXT: postfuse.chain
// CHECK-NEXT: postfuse.binary sub
func.func @constant_in_a_chain(%x: tensor<4xui8>, %z: tensor<4xi32>)
    -> tensor<4xi32> {
  %y = postfuse.chain -> tensor<4xi32> {
    %0 = postfuse.cast %x : tensor<4xui8> -> tensor<4xi32>
    %1 = postfuse.shift right %0 by 8 : tensor<4xi32>
    %2 = postfuse.binary sub %1, %z
        : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    postfuse.yield %2 : tensor<4xi32>
  }
  return %y : tensor<4xi32>
}

// An empty table gives zeros, which are not among its values.
// CHECK-LABEL: @indices
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK: return %[[TRUE]], %[[OPEN]]
func.func @indices(%i: tensor<4xi64>, %n: index)
    -> (tensor<4xi1>, tensor<4xi1>) {
  %five = arith.constant dense<5> : tensor<4xi32>
  %count = postfuse.iota axis 0 : tensor<6xi32>
  %table = postfuse.concat %count, %five axis 0
      : tensor<6xi32>, tensor<4xi32> -> tensor<10xi32>
  %a = postfuse.gather %table, %i axis 0
      : tensor<10xi32>, tensor<4xi64> -> tensor<4xi32>
  %0 = arith.cmpi ule, %a, %five : tensor<4xi32>

  %one = arith.constant dense<5> : tensor<i32>
  %fives = postfuse.broadcast %one extents(%n) : tensor<i32> -> tensor<?xi32>
  %b = postfuse.gather %fives, %i axis 0
      : tensor<?xi32>, tensor<4xi64> -> tensor<4xi32>
  %two = arith.constant dense<2> : tensor<4xi32>
  %1 = arith.cmpi sgt, %b, %two : tensor<4xi32>
  return %0, %1 : tensor<4xi1>, tensor<4xi1>
}

// CHECK-LABEL: @wrapping
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK: return %[[OPEN]]
func.func @wrapping(%x: tensor<4xi8>) -> tensor<4xi1> {
  %zero = arith.constant dense<0> : tensor<4xi8>
  %y = postfuse.eltwise abs %x : tensor<4xi8>
  %0 = arith.cmpi sge, %y, %zero : tensor<4xi8>
  return %0 : tensor<4xi1>
}

// Each result is all zeros, but no constant has these types.
// CHECK-LABEL: @no_constant
// CHECK-COUNT-2: postfuse.binary and
func.func @no_constant(%x: tensor<?xui64>, %y: tensor<2x2xui64>)
    -> (tensor<?xui64>, tensor<2x2xui64, #postfuse.tag<"ba">>) {
  %zero = arith.constant dense<0> : tensor<ui64>
  %0 = postfuse.binary and %x, %zero
      : tensor<?xui64>, tensor<ui64> -> tensor<?xui64>
  %1 = postfuse.binary and %y, %zero
      : tensor<2x2xui64>, tensor<ui64> -> tensor<2x2xui64, #postfuse.tag<"ba">>
  return %0, %1 : tensor<?xui64>, tensor<2x2xui64, #postfuse.tag<"ba">>
}
