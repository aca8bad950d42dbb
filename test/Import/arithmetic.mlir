// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=math.

!f = tensor<4xf32>
!i = tensor<4xi32>
!b = tensor<4xi1>

// CHECK-LABEL: @unsigned(
// CHECK: %[[Q:.*]] = postfuse.binary div {{.*}} -> tensor<4xui32>
// CHECK-NEXT: postfuse.cast %[[Q]] : tensor<4xui32> -> tensor<4xf32>
func.func @unsigned(%a: !i, %b: !i) -> !f {
  %0 = arith.divui %a, %b : !i
  %1 = arith.uitofp %0 : !i to !f
  return %1 : !f
}

// CHECK-LABEL: @signed_boolean(
// CHECK-NEXT: postfuse.cast %arg0 : tensor<4xi1> -> tensor<4xi8>
// CHECK-NEXT: postfuse.eltwise negate
// CHECK-NEXT: postfuse.cast {{.*}} -> tensor<4xi32>
func.func @signed_boolean(%a: !b) -> !i {
  %0 = arith.extsi %a : !b to !i
  return %0 : !i
}

// CHECK-LABEL: @unordered_comparison(
// CHECK-NEXT: %[[C:.*]] = postfuse.binary le %arg0, %arg1
// CHECK-NEXT: postfuse.select %[[C]], %arg1, %arg0
func.func @unordered_comparison(%a: !f, %b: !f) -> !f {
  %0 = arith.cmpf ugt, %a, %b : !f
  %1 = arith.select %0, %a, %b : !b, !f
  return %1 : !f
}

// CHECK-LABEL: @shifts(
// CHECK-NEXT: postfuse.shift right %arg0 by 15
// CHECK-NEXT: postfuse.shift left %{{.*}} by 31
// CHECK-NEXT: postfuse.shift logical_right %{{.*}} by %arg1
func.func @shifts(%a: !i, %b: !i) -> !i {
  %fifteen = arith.constant dense<15> : !i
  %beyond = arith.constant dense<40> : !i
  %0 = arith.shrsi %a, %fifteen : !i
  %1 = arith.shli %0, %beyond : !i
  %2 = arith.shrui %1, %b : !i
  return %2 : !i
}

// CHECK-LABEL: @fast_math(
// CHECK-NEXT: %[[P:.*]] = postfuse.binary mul %arg0, %arg1 fast :
// CHECK-NEXT: %[[S:.*]] = postfuse.binary add %[[P]], %arg1 :
// CHECK-NEXT: %[[M:.*]] = postfuse.binary max %[[S]], %arg1 :
// CHECK-NEXT: return %[[M]]
func.func @fast_math(%a: !f, %b: !f) -> !f {
  %0 = arith.mulf %a, %b fastmath<fast> : !f
  %1 = arith.addf %0, %b fastmath<nsz> : !f
  %2 = arith.maxnumf %1, %b fastmath<nnan> : !f
  return %2 : !f
}

// CHECK-LABEL: @cube(
// CHECK-NEXT: %[[SQUARE:.*]] = postfuse.binary mul %arg0, %arg0
// CHECK-NEXT: %[[CUBE:.*]] = postfuse.binary mul %arg0, %[[SQUARE]]
// CHECK-NEXT: return %[[CUBE]]
func.func @cube(%a: !f) -> !f {
  %three = arith.constant dense<3> : !i
  %0 = math.fpowi %a, %three : !f, !i
  return %0 : !f
}
