// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg.

// CHECK-LABEL: @identity_start(
// CHECK-NEXT: %[[R:.*]] = postfuse.reduce max %arg0 axes [0]
// CHECK-NEXT: postfuse.reshape %[[R]] : tensor<1x8xf32> -> tensor<8xf32>
// CHECK-NEXT: return
func.func @identity_start(%x: tensor<4x8xf32>) -> tensor<8xf32> {
  %start = arith.constant dense<0xFF800000> : tensor<8xf32>
  %0 = linalg.reduce { arith.maximumf } ins(%x : tensor<4x8xf32>) outs(%start : tensor<8xf32>) dimensions = [0]
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @unsigned_with_start(
// CHECK: %[[R:.*]] = postfuse.reduce min {{.*}} axes [1] : tensor<?x8xui8> -> tensor<?x1xui8>
// CHECK: postfuse.binary min %[[R]], {{.*}} : tensor<?x1xui8>, tensor<?x1xui8>
func.func @unsigned_with_start(%x: tensor<?x8xi8>, %start: tensor<?xi8>) -> tensor<?xi8> {
  %0 = linalg.reduce { arith.minui } ins(%x : tensor<?x8xi8>) outs(%start : tensor<?xi8>) dimensions = [1]
  return %0 : tensor<?xi8>
}

// CHECK-LABEL: @ignoring_nan(
// CHECK: %[[NAN:.*]] = postfuse.binary ne %arg0, %arg0
// CHECK: %[[NUMBERS:.*]] = postfuse.select %[[NAN]], %{{.*}}, %arg0
// CHECK: postfuse.reduce max %[[NUMBERS]]
func.func @ignoring_nan(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f32> {
  %0 = linalg.reduce { arith.maxnumf } ins(%x : tensor<8xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// CHECK-LABEL: @compare_and_select(
// CHECK: postfuse.reduce min %arg0 axes [0]
func.func @compare_and_select(%x: tensor<8xi32>, %start: tensor<i32>) -> tensor<i32> {
  %0 = linalg.reduce ins(%x : tensor<8xi32>) outs(%start : tensor<i32>) dimensions = [0] (%a: i32, %least: i32) {
    %greater = arith.cmpi sgt, %a, %least : i32
    %r = arith.select %greater, %least, %a : i32
    linalg.yield %r : i32
  }
  return %0 : tensor<i32>
}

// No element is used twice, so this is not an inner product.
// CHECK-LABEL: @sum_of_squares(
// CHECK: %[[P:.*]] = postfuse.binary mul %arg0, %arg0
// CHECK: postfuse.reduce sum %[[P]] axes [1]
func.func @sum_of_squares(%x: tensor<4x8xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.reduce ins(%x : tensor<4x8xf32>) outs(%start : tensor<4xf32>) dimensions = [1] (%a: f32, %sum: f32) {
    %p = arith.mulf %a, %a : f32
    %r = arith.addf %sum, %p : f32
    linalg.yield %r : f32
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @softmax(
// CHECK-NEXT: %[[MAX:.*]] = postfuse.reduce max %arg0 axes [1]
// CHECK-NEXT: %[[D:.*]] = postfuse.binary sub %arg0, %[[MAX]]
// CHECK-NEXT: %[[E:.*]] = postfuse.eltwise exp %[[D]]
// CHECK-NEXT: %[[SUM:.*]] = postfuse.reduce sum %[[E]] axes [1]
// CHECK-NEXT: postfuse.binary div %[[E]], %[[SUM]]
func.func @softmax(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}
