// RUN: postfuse-opt %s --postfuse-import | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=affine.

// CHECK-LABEL: @pack(
// CHECK: postfuse.pad %arg0 with %{{.*}} low [0, 0] : {{.*}} -> tensor<3x32xf32>
// CHECK-NEXT: postfuse.reshape {{.*}} -> tensor<3x2x16xf32>
// CHECK-NEXT: postfuse.transpose %{{.*}} [1, 0, 2]
func.func @pack(%x: tensor<3x20xf32>) -> tensor<2x3x16xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<2x3x16xf32>
  %0 = linalg.pack %x padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [16]
      into %e : tensor<3x20xf32> -> tensor<2x3x16xf32>
  return %0 : tensor<2x3x16xf32>
}

// CHECK-LABEL: @unpack(
// CHECK-NEXT: postfuse.transpose %arg0 [0, 2, 1]
// CHECK-NEXT: postfuse.reshape {{.*}} -> tensor<32x3xf32>
// CHECK-NEXT: postfuse.slice {{.*}} -> tensor<20x3xf32>
func.func @unpack(%x: tensor<2x3x16xf32>) -> tensor<20x3xf32> {
  %e = tensor.empty() : tensor<20x3xf32>
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [16] into %e : tensor<2x3x16xf32> -> tensor<20x3xf32>
  return %0 : tensor<20x3xf32>
}

// CHECK-LABEL: @dynamic_pad(
// CHECK: %[[N:.*]] = tensor.dim %arg0
// CHECK: %[[MORE:.*]] = arith.muli %[[N]]
// CHECK: %[[BOTH:.*]] = arith.addi %[[MORE]]
// CHECK: %[[ALL:.*]] = arith.addi %[[N]], %[[BOTH]]
// CHECK: postfuse.pad %arg0 with %{{.*}} low [1] extents(%[[ALL]])
func.func @dynamic_pad(%x: tensor<?xi8>, %value: i8) -> tensor<?xi8> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi8>
  %high = affine.apply affine_map<()[n] -> (n * 3)>()[%n]
  %0 = tensor.pad %x low[1] high[%high] {
  ^bb0(%i: index):
    tensor.yield %value : i8
  } : tensor<?xi8> to tensor<?xi8>
  return %0 : tensor<?xi8>
}

// CHECK-LABEL: @rank_reducing_slice(
// CHECK-NEXT: postfuse.slice %arg0 offsets [2, 1] steps [1, 2] : tensor<4x8xf32> -> tensor<1x3xf32>
// CHECK-NEXT: postfuse.reshape {{.*}} -> tensor<3xf32>
func.func @rank_reducing_slice(%x: tensor<4x8xf32>) -> tensor<3xf32> {
  %0 = tensor.extract_slice %x[2, 1] [1, 3] [1, 2] : tensor<4x8xf32> to tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @concat(
// CHECK-NEXT: postfuse.concat %arg0, %arg1 axis 1
// CHECK-NEXT: return
func.func @concat(%a: tensor<4x3xf32>, %b: tensor<4x5xf32>) -> tensor<4x8xf32> {
  %0 = tensor.concat dim(1) %a, %b : (tensor<4x3xf32>, tensor<4x5xf32>) -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}

// CHECK-LABEL: @insert_everything(
// CHECK-NEXT: return %arg0
func.func @insert_everything(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tensor.insert_slice %a into %b[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return %0 : tensor<4xf32>
}

// Static extents survive a cast that forgets them.
// CHECK-LABEL: @reshapes(
// CHECK-NEXT: postfuse.reshape %arg0 : tensor<4x6xf32> -> tensor<2x12xf32>
// CHECK-NEXT: return
func.func @reshapes(%x: tensor<4x6xf32>) -> tensor<2x12xf32> {
  %0 = tensor.cast %x : tensor<4x6xf32> to tensor<?x?xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %2 = tensor.cast %1 : tensor<?xf32> to tensor<24xf32>
  %3 = tensor.expand_shape %2 [[0, 1]] output_shape [2, 12] : tensor<24xf32> into tensor<2x12xf32>
  return %3 : tensor<2x12xf32>
}
