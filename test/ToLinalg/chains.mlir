// RUN: postfuse-opt %s --split-input-file --postfuse-fuse --postfuse-to-linalg \
// RUN:   --mlir-print-local-scope | FileCheck %s --implicit-check-not=postfuse \
// RUN:   --implicit-check-not=linalg.generic --implicit-check-not=xui \
// RUN:   --implicit-check-not=unrealized --implicit-check-not='tensor.extract %'

// CHECK-LABEL: @broadcast_and_transpose
// CHECK: linalg.generic
// CHECK-SAME: [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK-SAME: ins(%arg0, %arg1 : tensor<?x5xf32>, tensor<5xf32>)
// CHECK: arith.addf
// CHECK: arith.maximumf
func.func @broadcast_and_transpose(%x: tensor<?x5xf32>, %b: tensor<5xf32>) -> tensor<5x?xf32> {
  %0 = postfuse.binary add %x, %b : tensor<?x5xf32>, tensor<5xf32> -> tensor<?x5xf32>
  %1 = postfuse.transpose %0 [1, 0] : tensor<?x5xf32> -> tensor<5x?xf32>
  %2 = postfuse.eltwise relu %1 : tensor<5x?xf32>
  return %2 : tensor<5x?xf32>
}

// -----

// CHECK-LABEL: @layer(%arg0: tensor<8x32xi8>, %arg1: tensor<12x32xi8>, %arg2: tensor<12xi32>)
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK: %[[SUMS:.*]] = linalg.generic
// CHECK-SAME: ["parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : {{.*}}) outs(%[[ZEROS]] : tensor<8x12xi32>)
// CHECK: arith.extui
// CHECK-NEXT: arith.extsi
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi
// CHECK-NEXT: linalg.yield
// CHECK: tensor.expand_shape %[[SUMS]] {{.*}} into tensor<8x4x3xi32>
// CHECK: linalg.generic
// CHECK-SAME: (d0, d1, d2) -> (d0, d2, d1)
// CHECK: arith.shrsi
// CHECK: arith.trunci
// CHECK: tensor.collapse_shape
func.func @layer(%x: tensor<8x32xui8>, %w: tensor<12x32xi8> {postfuse.constant},
                 %bias: tensor<12xi32>) -> tensor<8x12xi8> {
  %0 = postfuse.inner_product %x, %w bias(%bias : tensor<12xi32>) : tensor<8x32xui8>, tensor<12x32xi8> -> tensor<8x12xi32>
  %1 = postfuse.shift right %0 by 9 : tensor<8x12xi32>
  %2 = postfuse.reorder %1 : tensor<8x12xi32> -> tensor<8x12xi8>
  %3 = postfuse.shuffle %2 axis 1 groups 4 : tensor<8x12xi8>
  return %3 : tensor<8x12xi8>
}

// -----

// With nothing to finish, the sums are the result.
// CHECK-LABEL: @groups_of_weights
// CHECK: %[[SUMS:.*]] = linalg.generic
// CHECK-SAME: ["parallel", "parallel", "reduction", "reduction"]
// CHECK-SAME: tensor<?x2x32xf32>, tensor<6x2x32xi4>, tensor<6x2xf32>
// CHECK: return %[[SUMS]]
func.func @groups_of_weights(%x: tensor<?x64xf32>, %w: tensor<6x64xi4>, %s: tensor<6x2xf32>) -> tensor<?x6xf32> {
  %0 = postfuse.inner_product %x, %w weights_scale(%s : tensor<6x2xf32>) : tensor<?x64xf32>, tensor<6x64xi4> -> tensor<?x6xf32>
  return %0 : tensor<?x6xf32>
}

// -----

// CHECK-LABEL: @softmax
// CHECK: linalg.generic {{.*}} ["parallel", "reduction"]
// CHECK: arith.maximumf
// CHECK: linalg.generic {{.*}} ["parallel", "reduction"]
// CHECK: math.fma
// CHECK: linalg.generic {{.*}} ["parallel", "parallel"]
// CHECK: arith.divf
func.func @softmax(%x: tensor<4x?xf32>) -> tensor<4x?xf32> {
  %0 = postfuse.reduce max %x axes [1] : tensor<4x?xf32> -> tensor<4x1xf32>
  %1 = postfuse.binary sub %x, %0 : tensor<4x?xf32>, tensor<4x1xf32> -> tensor<4x?xf32>
  %2 = postfuse.eltwise exp %1 : tensor<4x?xf32>
  %3 = postfuse.reduce sum %2 axes [1] : tensor<4x?xf32> -> tensor<4x1xf32>
  %4 = postfuse.binary div %2, %3 : tensor<4x?xf32>, tensor<4x1xf32> -> tensor<4x?xf32>
  return %4 : tensor<4x?xf32>
}

// -----

// CHECK-LABEL: @shared_loops
// CHECK: :2 = linalg.generic {{.*}} ["parallel", "reduction"]
// CHECK: :2 = linalg.generic {{.*}} ["parallel", "parallel"]
func.func @shared_loops(%x: tensor<4x9xi32>) -> (tensor<4x1xi32>, tensor<4x1xi32>) {
  %y:2 = postfuse.chain -> tensor<4x1xi32>, tensor<4x1xi32> {
    %0 = postfuse.reduce max %x axes [1] : tensor<4x9xi32> -> tensor<4x1xi32>
    %1 = postfuse.reduce min %x axes [1] : tensor<4x9xi32> -> tensor<4x1xi32>
    %2 = postfuse.binary sub %0, %1 : tensor<4x1xi32>, tensor<4x1xi32> -> tensor<4x1xi32>
    postfuse.yield %1, %2 : tensor<4x1xi32>, tensor<4x1xi32>
  }
  return %y#0, %y#1 : tensor<4x1xi32>, tensor<4x1xi32>
}

// -----

// CHECK-LABEL: @views_alone
// CHECK: %[[PART:.*]] = tensor.extract_slice %arg0[1, 0] [2, 6] [2, 1]
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %[[PART]]
// CHECK: return %[[FLAT]]
func.func @views_alone(%x: tensor<4x6xbf16>) -> tensor<12xbf16> {
  %0 = postfuse.slice %x offsets [1, 0] steps [2, 1] : tensor<4x6xbf16> -> tensor<2x6xbf16>
  %1 = postfuse.reshape %0 : tensor<2x6xbf16> -> tensor<12xbf16>
  return %1 : tensor<12xbf16>
}

// -----

// CHECK-LABEL: @concatenated_result
// CHECK: %[[PIECE:.*]] = linalg.generic
// CHECK: tensor.concat dim(0) %[[PIECE]], %arg1
func.func @concatenated_result(%x: tensor<3xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = postfuse.chain -> tensor<?xf32> {
    %0 = postfuse.eltwise relu %x : tensor<3xf32>
    %1 = postfuse.concat %0, %y axis 0 : tensor<3xf32>, tensor<?xf32> -> tensor<?xf32>
    postfuse.yield %1 : tensor<?xf32>
  }
  return %z : tensor<?xf32>
}

// -----

// CHECK-LABEL: @embedding
// CHECK: linalg.generic {{.*}} ins(%arg1 : tensor<?x1xi64>)
// CHECK: arith.maxsi
// CHECK: arith.minsi
// CHECK: tensor.extract %arg0
// CHECK: arith.maximumf
func.func @embedding(%table: tensor<50x8xf32>, %ids: tensor<?x1xi64>) -> tensor<?x8xf32> {
  %y = postfuse.chain -> tensor<?x8xf32> {
    %0 = postfuse.gather %table, %ids axis 0 : tensor<50x8xf32>, tensor<?x1xi64> -> tensor<?x8xf32>
    %1 = postfuse.eltwise relu %0 : tensor<?x8xf32>
    postfuse.yield %1 : tensor<?x8xf32>
  }
  return %y : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @pad_of_what_may_be_empty
// CHECK: linalg.generic
// CHECK: scf.if
// CHECK: tensor.extract %arg0
func.func @pad_of_what_may_be_empty(%x: tensor<?xi8>, %v: tensor<i8>) -> tensor<9xi8> {
  %0 = postfuse.pad %x with %v low [2] : tensor<?xi8>, tensor<i8> -> tensor<9xi8>
  return %0 : tensor<9xi8>
}

// -----

// CHECK-LABEL: @guards
// CHECK: linalg.generic
// CHECK: %[[DIVISOR:.*]] = arith.select
// CHECK: arith.divsi %{{.*}}, %[[DIVISOR]]
// CHECK: arith.sitofp
// CHECK: %[[FITS:.*]] = arith.select %{{[^ ]*}} %{{[^ ]*}} %{{[^ ]*}} : f32
// CHECK-NEXT: arith.fptosi %[[FITS]]
func.func @guards(%x: tensor<7xi32>, %y: tensor<7xi32>) -> tensor<7xi32> {
  %0 = postfuse.binary div %x, %y : tensor<7xi32>, tensor<7xi32> -> tensor<7xi32>
  %1 = postfuse.cast %0 : tensor<7xi32> -> tensor<7xf32>
  %2 = postfuse.cast %1 : tensor<7xf32> -> tensor<7xi32>
  return %2 : tensor<7xi32>
}
