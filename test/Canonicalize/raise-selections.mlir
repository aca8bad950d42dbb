// RUN: postfuse-opt %s --postfuse-raise | FileCheck %s
// RUN: postfuse-opt %s --postfuse-raise --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @relu(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise relu %arg0 :
// CHECK-NEXT: return %[[R]]
func.func @relu(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary max %0, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @max_with_negative_zero(
// CHECK: binary max
// REMARK: the maximum is with -0, and relu gives +0
func.func @max_with_negative_zero(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<-0.0> : tensor<f32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %1 : tensor<64xf32>
}

// CHECK-LABEL: @unordered_greater(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise relu %arg0 :
// CHECK-NEXT: return %[[R]]
func.func @unordered_greater(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary le %x, %0 : tensor<64xf32>, tensor<f32> -> tensor<64xi1>
  %2 = arith.constant dense<0.0> : tensor<f32>
  %3 = postfuse.select %1, %2, %x
      : tensor<64xi1>, tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @ordered_greater_drops_nan(
// CHECK: postfuse.select
// REMARK: the select can drop a NaN
func.func @ordered_greater_drops_nan(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary gt %x, %0 : tensor<64xf32>, tensor<f32> -> tensor<64xi1>
  %2 = arith.constant dense<0.0> : tensor<f32>
  %3 = postfuse.select %1, %x, %2
      : tensor<64xi1>, tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @less_keeps_negative_zero(
// CHECK: postfuse.select
// REMARK: the select picks another zero
func.func @less_keeps_negative_zero(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary lt %x, %0 : tensor<64xf32>, tensor<f32> -> tensor<64xi1>
  %2 = arith.constant dense<0.0> : tensor<f32>
  %3 = postfuse.select %1, %2, %x
      : tensor<64xi1>, tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @minimum(
// CHECK: binary min %arg0
func.func @minimum(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<6.0> : tensor<f32>
  %1 = postfuse.binary lt %0, %x : tensor<f32>, tensor<64xf32> -> tensor<64xi1>
  %2 = arith.constant dense<6.0> : tensor<f32>
  %3 = postfuse.select %1, %2, %x
      : tensor<64xi1>, tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @integer_maximum(
// CHECK-NEXT: %[[R:.*]] = postfuse.binary max %arg0, %arg1
// CHECK-NEXT: return %[[R]]
func.func @integer_maximum(
    %x: tensor<64xi32>, %y: tensor<64xi32>)
    -> tensor<64xi32> {
  %0 = postfuse.binary lt %x, %y
      : tensor<64xi32>, tensor<64xi32> -> tensor<64xi1>
  %1 = postfuse.select %0, %y, %x
      : tensor<64xi1>, tensor<64xi32>, tensor<64xi32> -> tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @other_threshold(
// CHECK: postfuse.select
func.func @other_threshold(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<3> : tensor<i32>
  %1 = postfuse.binary lt %x, %0 : tensor<64xi32>, tensor<i32> -> tensor<64xi1>
  %2 = arith.constant dense<0> : tensor<i32>
  %3 = postfuse.select %1, %2, %x
      : tensor<64xi1>, tensor<i32>, tensor<64xi32> -> tensor<64xi32>
  return %3 : tensor<64xi32>
}

// CHECK-LABEL: @leaky_relu(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise relu %arg0 alpha 0.25
// CHECK-NEXT: return %[[R]]
func.func @leaky_relu(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary gt %x, %0 : tensor<64xf32>, tensor<f32> -> tensor<64xi1>
  %2 = arith.constant dense<0.25> : tensor<f32>
  %3 = postfuse.binary mul %2, %x
      : tensor<f32>, tensor<64xf32> -> tensor<64xf32>
  %4 = postfuse.select %1, %x, %3
      : tensor<64xi1>, tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %4 : tensor<64xf32>
}

// CHECK-LABEL: @prelu(
// CHECK-NEXT: %[[R:.*]] = postfuse.binary prelu %arg0, %arg1
// CHECK-NEXT: return %[[R]]
func.func @prelu(%x: tensor<8x8xf32>, %w: tensor<8xf32>) -> tensor<8x8xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary lt %x, %0
      : tensor<8x8xf32>, tensor<f32> -> tensor<8x8xi1>
  %2 = postfuse.binary mul %x, %w
      : tensor<8x8xf32>, tensor<8xf32> -> tensor<8x8xf32>
  %3 = postfuse.select %1, %2, %x
      : tensor<8x8xi1>, tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  return %3 : tensor<8x8xf32>
}

// CHECK-LABEL: @prelu_multiplies_zero(
// CHECK: postfuse.select
// REMARK: the select multiplies a zero
func.func @prelu_multiplies_zero(
    %x: tensor<8x8xf32>, %w: tensor<8xf32>)
    -> tensor<8x8xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary gt %x, %0
      : tensor<8x8xf32>, tensor<f32> -> tensor<8x8xi1>
  %2 = postfuse.binary mul %x, %w
      : tensor<8x8xf32>, tensor<8xf32> -> tensor<8x8xf32>
  %3 = postfuse.select %1, %x, %2
      : tensor<8x8xi1>, tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  return %3 : tensor<8x8xf32>
}

// CHECK-LABEL: @relu6(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise clip %arg0 beta 6.0
// CHECK-NEXT: return %[[R]]
func.func @relu6(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<0.0> : tensor<f32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<6.0> : tensor<f32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @min_then_max(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise clip %arg0 alpha -0.0 beta 1.0
// CHECK-NEXT: return %[[R]]
func.func @min_then_max(%x: tensor<64xf16>) -> tensor<64xf16> {
  %0 = arith.constant dense<1.0> : tensor<f16>
  %1 = postfuse.binary min %x, %0
      : tensor<64xf16>, tensor<f16> -> tensor<64xf16>
  %2 = arith.constant dense<-0.0> : tensor<f16>
  %3 = postfuse.binary max %1, %2
      : tensor<64xf16>, tensor<f16> -> tensor<64xf16>
  return %3 : tensor<64xf16>
}

// CHECK-LABEL: @min_then_relu(
// CHECK-NEXT: %[[R:.*]] = postfuse.eltwise clip %arg0 beta 1.0
// CHECK-NEXT: return %[[R]]
func.func @min_then_relu(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<1.0> : tensor<f32>
  %1 = postfuse.binary min %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<0.0> : tensor<f32>
  %3 = postfuse.binary max %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @crossed_bounds(
// CHECK-NOT: eltwise clip
// CHECK: binary min
func.func @crossed_bounds(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.constant dense<2.0> : tensor<f32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<1.0> : tensor<f32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  return %3 : tensor<64xf32>
}

// CHECK-LABEL: @integer_clamp(
// CHECK-NOT: eltwise clip
// CHECK: binary min
func.func @integer_clamp(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<-5> : tensor<i32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = arith.constant dense<16777217> : tensor<i32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  return %3 : tensor<64xi32>
}
