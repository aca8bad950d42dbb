// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tensor.empty

#id = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @views(
// CHECK-SAME: %[[T:.*]]: tensor<8x4xf32>, %[[ROW:.*]]: tensor<4xf32>, %[[COLUMN:.*]]: tensor<1x8xf32>)
// CHECK-DAG: %[[A:.*]] = postfuse.transpose %[[T]] [1, 0]
// CHECK-DAG: %[[B:.*]] = postfuse.reshape %[[ROW]] : tensor<4xf32> -> tensor<4x1xf32>
// CHECK: %[[P:.*]] = postfuse.binary mul %[[A]], %[[B]]
// CHECK: %[[S:.*]] = postfuse.binary add %[[P]], %[[COLUMN]]
// CHECK: return %[[S]]
func.func @views(%t: tensor<8x4xf32>, %row: tensor<4xf32>, %column: tensor<1x8xf32>) -> tensor<4x8xf32> {
  %e = tensor.empty() : tensor<4x8xf32>
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (0, j)>, #id],
      iterator_types = ["parallel", "parallel"]}
      ins(%t, %row, %column : tensor<8x4xf32>, tensor<4xf32>, tensor<1x8xf32>) outs(%e : tensor<4x8xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %p, %c : f32
    linalg.yield %s : f32
  } -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}

// CHECK-LABEL: @strided_and_constant_index
// CHECK: postfuse.slice %{{.*}} offsets [1, 2, 7] steps [2, 1, -1] : tensor<9x3x8xi8> -> tensor<4x1x8xi8>
// CHECK-NEXT: postfuse.reshape {{.*}} -> tensor<4x8xi8>
// CHECK-NEXT: return
func.func @strided_and_constant_index(%x: tensor<9x3x8xi8>, %y: tensor<4x8xi8>) -> tensor<4x8xi8> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i * 2 + 1, 2, 7 - j)>, #id],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<9x3x8xi8>) outs(%y : tensor<4x8xi8>) {
  ^bb0(%a: i8, %out: i8):
    linalg.yield %a : i8
  } -> tensor<4x8xi8>
  return %0 : tensor<4x8xi8>
}

// CHECK-LABEL: @two_results(
// CHECK-SAME: %[[X:.*]]: tensor<4x8xf32>, %[[OLD:.*]]: tensor<4x8xf32>)
// CHECK-NEXT: %[[E:.*]] = postfuse.eltwise exp %[[X]]
// CHECK-NEXT: %[[S:.*]] = postfuse.binary add %[[E]], %[[OLD]]
// CHECK-NEXT: return %[[E]], %[[S]]
func.func @two_results(%x: tensor<4x8xf32>, %old: tensor<4x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %e = tensor.empty() : tensor<4x8xf32>
  %0:2 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<4x8xf32>) outs(%e, %old : tensor<4x8xf32>, tensor<4x8xf32>) {
  ^bb0(%a: f32, %first: f32, %second: f32):
    %p = math.exp %a : f32
    %s = arith.addf %p, %second : f32
    linalg.yield %p, %s : f32, f32
  } -> (tensor<4x8xf32>, tensor<4x8xf32>)
  return %0#0, %0#1 : tensor<4x8xf32>, tensor<4x8xf32>
}

// CHECK-LABEL: @captured_scalars(
// CHECK-SAME: %[[X:.*]]: tensor<4xf32>, %[[S:.*]]: f32)
// CHECK: %[[LIFTED:.*]] = tensor.from_elements %[[S]] : tensor<f32>
// CHECK: %[[ROOT:.*]] = postfuse.eltwise sqrt %[[LIFTED]]
// CHECK-DAG: %[[P:.*]] = postfuse.binary mul %[[X]], %[[ROOT]]
// CHECK-DAG: %[[C:.*]] = arith.constant dense<1.000000e-01> : tensor<f32>
// CHECK: postfuse.binary add %[[P]], %[[C]]
func.func @captured_scalars(%x: tensor<4xf32>, %s: f32) -> tensor<4xf32> {
  %root = math.sqrt %s : f32
  %literal = arith.constant 0.1 : f64
  %0 = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%a: f32, %out: f32) {
    %c = arith.truncf %literal : f64 to f32
    %p = arith.mulf %a, %root : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @index
// CHECK: %[[ROWS:.*]] = postfuse.iota axis 0 : tensor<3x1xi32>
// CHECK: postfuse.broadcast %[[ROWS]] : tensor<3x1xi32> -> tensor<3x5xi32>
func.func @index() -> tensor<3x5xi32> {
  %e = tensor.empty() : tensor<3x5xi32>
  %0 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel"]} outs(%e : tensor<3x5xi32>) {
  ^bb0(%out: i32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    linalg.yield %n : i32
  } -> tensor<3x5xi32>
  return %0 : tensor<3x5xi32>
}

// The extent of an intermediate is traced back to the argument.
// CHECK-LABEL: @dynamic(
// CHECK-SAME: %[[X:.*]]: tensor<8x?xf32>
// CHECK: %[[N:.*]] = tensor.dim %[[X]]
// CHECK-NOT: postfuse.eltwise
// CHECK: postfuse.broadcast %{{.*}} extents(%[[N]]) : tensor<f32> -> tensor<?x8xf32>
func.func @dynamic(%x: tensor<8x?xf32>, %y: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %t = linalg.transpose ins(%x : tensor<8x?xf32>) outs(%y : tensor<?x8xf32>) permutation = [1, 0]
  %p = math.exp %t : tensor<?x8xf32>
  %n = tensor.dim %p, %c0 : tensor<?x8xf32>
  %e = tensor.empty(%n) : tensor<?x8xf32>
  %0 = linalg.fill ins(%one : f32) outs(%e : tensor<?x8xf32>) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// CHECK-LABEL: @in_a_loop
// CHECK: scf.for {{.*}} iter_args(%[[X:.*]] = %
// CHECK-NEXT: %[[Y:.*]] = postfuse.eltwise tanh %[[X]]
// CHECK-NEXT: scf.yield %[[Y]]
func.func @in_a_loop(%start: tensor<4xf32>, %from: index, %to: index, %step: index) -> tensor<4xf32> {
  %0 = scf.for %i = %from to %to step %step iter_args(%x = %start) -> tensor<4xf32> {
    %y = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %y : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}
