// RUN: postfuse-opt %s --postfuse-raise | FileCheck %s
// RUN: postfuse-opt %s --postfuse-raise --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @rounding_shift(
// CHECK-NEXT: cast
// CHECK-NEXT: shift right %{{.*}} by 4 rounding half_up
func.func @rounding_shift(%x: tensor<64xi16>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi16> -> tensor<64xi32>
  %1 = arith.constant dense<8> : tensor<i32>
  %2 = postfuse.binary add %0, %1
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %3 = postfuse.shift right %2 by 4 : tensor<64xi32>
  return %3 : tensor<64xi32>
}

// CHECK-LABEL: @half_can_wrap(
// CHECK: binary add
// CHECK-NEXT: by 4 :
// REMARK: adding a half to a value in [-2147483648, 2147483647] can wrap
func.func @half_can_wrap(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<8> : tensor<i32>
  %1 = postfuse.binary add %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = postfuse.shift right %1 by 4 : tensor<64xi32>
  return %2 : tensor<64xi32>
}

// CHECK-LABEL: @not_a_half(
// CHECK: binary add
// CHECK-NEXT: by 4 :
func.func @not_a_half(%x: tensor<64xi16>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi16> -> tensor<64xi32>
  %1 = arith.constant dense<4> : tensor<i32>
  %2 = postfuse.binary add %0, %1
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %3 = postfuse.shift right %2 by 4 : tensor<64xi32>
  return %3 : tensor<64xi32>
}

// CHECK-LABEL: @single(
// CHECK: %[[R:.*]] = postfuse.fixed_point_multiply %arg0 {{.*}} rounding single
// CHECK-NEXT: return %[[R]]
func.func @single(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi32> -> tensor<64xi64>
  %1 = arith.constant dense<1583594044> : tensor<i64>
  %2 = postfuse.binary mul %0, %1
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %3 = arith.constant dense<524288> : tensor<i64>
  %4 = postfuse.binary add %2, %3
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %5 = postfuse.shift right %4 by 20 : tensor<64xi64>
  %6 = postfuse.cast %5 : tensor<64xi64> -> tensor<64xi32>
  return %6 : tensor<64xi32>
}

// CHECK-LABEL: @double(
// CHECK: %[[R:.*]] = postfuse.fixed_point_multiply %arg0 {{.*}} rounding double
// CHECK-NEXT: return %[[R]]
func.func @double(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = postfuse.binary ge %x, %0 : tensor<64xi32>, tensor<i32> -> tensor<64xi1>
  %2 = arith.constant dense<1073741824> : tensor<i64>
  %3 = arith.constant dense<-1073741824> : tensor<i64>
  %4 = postfuse.select %1, %2, %3
      : tensor<64xi1>, tensor<i64>, tensor<i64> -> tensor<64xi64>
  %5 = postfuse.cast %x : tensor<64xi32> -> tensor<64xi64>
  %6 = arith.constant dense<1583594044> : tensor<i64>
  %7 = postfuse.binary mul %5, %6
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %8 = arith.constant dense<137438953472> : tensor<i64>
  %9 = postfuse.binary add %7, %8
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %10 = postfuse.binary add %4, %9
      : tensor<64xi64>, tensor<64xi64> -> tensor<64xi64>
  %11 = postfuse.shift right %10 by 38 : tensor<64xi64>
  %12 = postfuse.cast %11 : tensor<64xi64> -> tensor<64xi32>
  return %12 : tensor<64xi32>
}

// CHECK-LABEL: @nudge_with_a_small_shift(
// CHECK-NOT: fixed_point
// CHECK: return
// REMARK: the shift lies in [31, 31], and must lie in [32, 62]
func.func @nudge_with_a_small_shift(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = postfuse.binary ge %x, %0 : tensor<64xi32>, tensor<i32> -> tensor<64xi1>
  %2 = arith.constant dense<1073741824> : tensor<i64>
  %3 = arith.constant dense<-1073741824> : tensor<i64>
  %4 = postfuse.select %1, %2, %3
      : tensor<64xi1>, tensor<i64>, tensor<i64> -> tensor<64xi64>
  %5 = postfuse.cast %x : tensor<64xi32> -> tensor<64xi64>
  %6 = arith.constant dense<1583594044> : tensor<i64>
  %7 = postfuse.binary mul %5, %6
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %8 = arith.constant dense<1073741824> : tensor<i64>
  %9 = postfuse.binary add %7, %8
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %10 = postfuse.binary add %4, %9
      : tensor<64xi64>, tensor<64xi64> -> tensor<64xi64>
  %11 = postfuse.shift right %10 by 31 : tensor<64xi64>
  %12 = postfuse.cast %11 : tensor<64xi64> -> tensor<64xi32>
  return %12 : tensor<64xi32>
}

// CHECK-LABEL: @wide_multiplier(
// CHECK-NOT: fixed_point
// CHECK: return
// REMARK: must fit in 32 bits
func.func @wide_multiplier(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi32> -> tensor<64xi64>
  %1 = arith.constant dense<2147483648> : tensor<i64>
  %2 = postfuse.binary mul %0, %1
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %3 = arith.constant dense<549755813888> : tensor<i64>
  %4 = postfuse.binary add %2, %3
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %5 = postfuse.shift right %4 by 40 : tensor<64xi64>
  %6 = postfuse.cast %5 : tensor<64xi64> -> tensor<64xi32>
  return %6 : tensor<64xi32>
}

// CHECK-LABEL: @wide_result(
// CHECK-NOT: fixed_point
// CHECK: rounding half_up
// REMARK: more than its low 32 bits are used
func.func @wide_result(%x: tensor<64xi32>) -> tensor<64xi64> {
  %0 = postfuse.cast %x : tensor<64xi32> -> tensor<64xi64>
  %1 = arith.constant dense<1583594044> : tensor<i64>
  %2 = postfuse.binary mul %0, %1
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %3 = arith.constant dense<8> : tensor<i64>
  %4 = postfuse.binary add %2, %3
      : tensor<64xi64>, tensor<i64> -> tensor<64xi64>
  %5 = postfuse.shift right %4 by 4 : tensor<64xi64>
  return %5 : tensor<64xi64>
}

// CHECK-LABEL: @literal_channels(
// CHECK: %[[R:.*]] = postfuse.fixed_point_multiply %arg0 {{.*}} rounding single
// CHECK-NEXT: return %[[R]]
func.func @literal_channels(%x: tensor<32x2xi32>) -> tensor<32x2xi32> {
  %0 = arith.constant dense<[1583594044, -7]> : tensor<2xi64>
  %1 = postfuse.cast %x : tensor<32x2xi32> -> tensor<32x2xi64>
  %2 = postfuse.binary mul %1, %0
      : tensor<32x2xi64>, tensor<2xi64> -> tensor<32x2xi64>
  %3 = arith.constant dense<[549755813888, 4]> : tensor<2xi64>
  %4 = postfuse.binary add %2, %3
      : tensor<32x2xi64>, tensor<2xi64> -> tensor<32x2xi64>
  %5 = arith.constant dense<[40, 3]> : tensor<2xi64>
  %6 = postfuse.shift right %4 by %5 : tensor<32x2xi64>, tensor<2xi64>
  %7 = postfuse.cast %6 : tensor<32x2xi64> -> tensor<32x2xi32>
  return %7 : tensor<32x2xi32>
}

// CHECK-LABEL: @tosa_channels(
// CHECK: %[[R:.*]] = postfuse.fixed_point_multiply %arg0 {{.*}} rounding double
// CHECK-NEXT: return %[[R]]
func.func @tosa_channels(
    %x: tensor<32x2xi32>, %m: tensor<2xi32>)
    -> tensor<32x2xi32> {
  %0 = arith.constant dense<[40, 30]> : tensor<2xi8>
  %1 = postfuse.cast %0 : tensor<2xi8> -> tensor<2xi64>
  %2 = arith.constant dense<1> : tensor<2xi64>
  %3 = postfuse.cast %m : tensor<2xi32> -> tensor<2xi64>
  %4 = postfuse.cast %x : tensor<32x2xi32> -> tensor<32x2xi64>
  %5 = postfuse.binary mul %4, %3
      : tensor<32x2xi64>, tensor<2xi64> -> tensor<32x2xi64>
  %6 = postfuse.shift left %2 by %1 : tensor<2xi64>, tensor<2xi64>
  %7 = postfuse.shift logical_right %6 by 1 : tensor<2xi64>
  %8 = postfuse.binary add %5, %7
      : tensor<32x2xi64>, tensor<2xi64> -> tensor<32x2xi64>
  %9 = postfuse.cast %0 : tensor<2xi8> -> tensor<2xi32>
  %10 = arith.constant dense<31> : tensor<i32>
  %11 = postfuse.binary gt %9, %10 : tensor<2xi32>, tensor<i32> -> tensor<2xi1>
  %12 = arith.constant dense<0> : tensor<i32>
  %13 = postfuse.binary ge %x, %12
      : tensor<32x2xi32>, tensor<i32> -> tensor<32x2xi1>
  %14 = arith.constant dense<1073741824> : tensor<i64>
  %15 = arith.constant dense<-1073741824> : tensor<i64>
  %16 = postfuse.select %13, %14, %15
      : tensor<32x2xi1>, tensor<i64>, tensor<i64> -> tensor<32x2xi64>
  %17 = postfuse.binary add %16, %8
      : tensor<32x2xi64>, tensor<32x2xi64> -> tensor<32x2xi64>
  %18 = postfuse.select %11, %17, %8
      : tensor<2xi1>, tensor<32x2xi64>, tensor<32x2xi64> -> tensor<32x2xi64>
  %19 = postfuse.shift right %18 by %1 : tensor<32x2xi64>, tensor<2xi64>
  %20 = postfuse.cast %19 : tensor<32x2xi64> -> tensor<32x2xi32>
  return %20 : tensor<32x2xi32>
}

// CHECK-LABEL: @unbounded_shift(
// CHECK-NOT: fixed_point
// CHECK: return
func.func @unbounded_shift(
    %x: tensor<32x2xi32>, %m: tensor<2xi32>, %n: tensor<2xi8>)
    -> tensor<32x2xi32> {
  %0 = postfuse.cast %n : tensor<2xi8> -> tensor<2xi64>
  %1 = arith.constant dense<1> : tensor<2xi64>
  %2 = postfuse.cast %m : tensor<2xi32> -> tensor<2xi64>
  %3 = postfuse.cast %x : tensor<32x2xi32> -> tensor<32x2xi64>
  %4 = postfuse.binary mul %3, %2
      : tensor<32x2xi64>, tensor<2xi64> -> tensor<32x2xi64>
  %5 = postfuse.shift left %1 by %0 : tensor<2xi64>, tensor<2xi64>
  %6 = postfuse.shift logical_right %5 by 1 : tensor<2xi64>
  %7 = postfuse.binary add %4, %6
      : tensor<32x2xi64>, tensor<2xi64> -> tensor<32x2xi64>
  %8 = postfuse.cast %n : tensor<2xi8> -> tensor<2xi32>
  %9 = arith.constant dense<31> : tensor<i32>
  %10 = postfuse.binary gt %8, %9 : tensor<2xi32>, tensor<i32> -> tensor<2xi1>
  %11 = arith.constant dense<0> : tensor<i32>
  %12 = postfuse.binary ge %x, %11
      : tensor<32x2xi32>, tensor<i32> -> tensor<32x2xi1>
  %13 = arith.constant dense<1073741824> : tensor<i64>
  %14 = arith.constant dense<-1073741824> : tensor<i64>
  %15 = postfuse.select %12, %13, %14
      : tensor<32x2xi1>, tensor<i64>, tensor<i64> -> tensor<32x2xi64>
  %16 = postfuse.binary add %15, %7
      : tensor<32x2xi64>, tensor<32x2xi64> -> tensor<32x2xi64>
  %17 = postfuse.select %10, %16, %7
      : tensor<2xi1>, tensor<32x2xi64>, tensor<32x2xi64> -> tensor<32x2xi64>
  %18 = postfuse.shift right %17 by %0 : tensor<32x2xi64>, tensor<2xi64>
  %19 = postfuse.cast %18 : tensor<32x2xi64> -> tensor<32x2xi32>
  return %19 : tensor<32x2xi32>
}
