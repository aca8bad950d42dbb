// RUN: postfuse-opt %s --postfuse-raise | FileCheck %s
// RUN: postfuse-opt %s --postfuse-raise --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @signed(
// CHECK-NEXT: %[[R:.*]] = postfuse.reorder %arg0 : tensor<64xi32> -> tensor<64xi8>
// CHECK-NEXT: return %[[R]]
func.func @signed(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = arith.constant dense<-128> : tensor<i32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = arith.constant dense<127> : tensor<i32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %4 = postfuse.cast %3 : tensor<64xi32> -> tensor<64xi8>
  return %4 : tensor<64xi8>
}

// CHECK-LABEL: @unsigned(
// CHECK-NEXT: reorder %arg0 : tensor<64xi32> -> tensor<64xui8>
// CHECK-NEXT: bitcast
func.func @unsigned(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = arith.constant dense<255> : tensor<i32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %4 = postfuse.cast %3 : tensor<64xi32> -> tensor<64xi8>
  return %4 : tensor<64xi8>
}

// CHECK-LABEL: @with_relu(
// CHECK-NEXT: eltwise relu
// CHECK-NEXT: reorder {{.*}} -> tensor<64xi8>
func.func @with_relu(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = arith.constant dense<127> : tensor<i32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %4 = postfuse.cast %3 : tensor<64xi32> -> tensor<64xi8>
  return %4 : tensor<64xi8>
}

// CHECK-LABEL: @clamp_too_wide(
// CHECK-NOT: reorder
// CHECK: postfuse.cast
func.func @clamp_too_wide(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = arith.constant dense<-128> : tensor<i32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = arith.constant dense<128> : tensor<i32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %4 = postfuse.cast %3 : tensor<64xi32> -> tensor<64xi8>
  return %4 : tensor<64xi8>
}

// CHECK-LABEL: @one_bound(
// CHECK-NOT: reorder
// CHECK: postfuse.cast
func.func @one_bound(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = arith.constant dense<127> : tensor<i32>
  %1 = postfuse.binary min %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = postfuse.cast %1 : tensor<64xi32> -> tensor<64xi8>
  return %2 : tensor<64xi8>
}

// CHECK-LABEL: @round_then_clamp(
// CHECK-NEXT: %[[R:.*]] = postfuse.reorder %arg0
// CHECK-NEXT: return %[[R]]
func.func @round_then_clamp(%x: tensor<64xf32>) -> tensor<64xui8> {
  %0 = postfuse.eltwise round %x : tensor<64xf32>
  %1 = arith.constant dense<0.0> : tensor<f32>
  %2 = postfuse.binary max %0, %1
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %3 = arith.constant dense<255.0> : tensor<f32>
  %4 = postfuse.binary min %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.cast %4 : tensor<64xf32> -> tensor<64xui8>
  return %5 : tensor<64xui8>
}

// CHECK-LABEL: @clamp_then_round(
// CHECK: binary max %arg0
// CHECK-NEXT: reorder
func.func @clamp_then_round(%x: tensor<64xf32>) -> tensor<64xi8> {
  %0 = arith.constant dense<-127.0> : tensor<f32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<127.0> : tensor<f32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %4 = postfuse.eltwise round %3 : tensor<64xf32>
  %5 = postfuse.cast %4 : tensor<64xf32> -> tensor<64xi8>
  return %5 : tensor<64xi8>
}

// CHECK-LABEL: @through_i32(
// CHECK-NEXT: %[[R:.*]] = postfuse.reorder %arg0
// CHECK-NEXT: return %[[R]]
func.func @through_i32(%x: tensor<64xf32>) -> tensor<64xi8> {
  %0 = postfuse.eltwise round %x : tensor<64xf32>
  %1 = postfuse.cast %0 : tensor<64xf32> -> tensor<64xi32>
  %2 = arith.constant dense<-128> : tensor<i32>
  %3 = postfuse.binary max %1, %2
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %4 = arith.constant dense<127> : tensor<i32>
  %5 = postfuse.binary min %3, %4
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %6 = postfuse.cast %5 : tensor<64xi32> -> tensor<64xi8>
  return %6 : tensor<64xi8>
}

// CHECK-LABEL: @fractional_bound(
// CHECK: postfuse.cast
// REMARK: a bound of the clamp has a fraction
func.func @fractional_bound(%x: tensor<64xf32>) -> tensor<64xi8> {
  %0 = postfuse.eltwise round %x : tensor<64xf32>
  %1 = arith.constant dense<0.0> : tensor<f32>
  %2 = postfuse.binary max %0, %1
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %3 = arith.constant dense<5.5> : tensor<f32>
  %4 = postfuse.binary min %2, %3
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %5 = postfuse.cast %4 : tensor<64xf32> -> tensor<64xi8>
  return %5 : tensor<64xi8>
}

// CHECK-LABEL: @truncating_cast(
// CHECK-NOT: reorder
// CHECK: postfuse.cast
func.func @truncating_cast(%x: tensor<64xf32>) -> tensor<64xi8> {
  %0 = arith.constant dense<-128.0> : tensor<f32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<127.0> : tensor<f32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %4 = postfuse.cast %3 : tensor<64xf32> -> tensor<64xi8>
  return %4 : tensor<64xi8>
}

// CHECK-LABEL: @fp8(
// CHECK-NEXT: %[[R:.*]] = postfuse.reorder %arg0 saturate
// CHECK-NEXT: return %[[R]]
func.func @fp8(%x: tensor<64xf32>) -> tensor<64xf8E4M3FN> {
  %0 = arith.constant dense<-448.0> : tensor<f32>
  %1 = postfuse.binary max %x, %0
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %2 = arith.constant dense<448.0> : tensor<f32>
  %3 = postfuse.binary min %1, %2
      : tensor<64xf32>, tensor<f32> -> tensor<64xf32>
  %4 = postfuse.cast %3 : tensor<64xf32> -> tensor<64xf8E4M3FN>
  return %4 : tensor<64xf8E4M3FN>
}
