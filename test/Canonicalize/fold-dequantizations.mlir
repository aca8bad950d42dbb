// RUN: postfuse-opt %s --postfuse-fold-into-products | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fold-into-products --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @float_zero_point(
// CHECK-NEXT: inner_product %arg0, %arg1
// CHECK-SAME: weights_scale(%arg3
// CHECK-SAME: weights_zero_point(%arg2
func.func @float_zero_point(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xui8>,
    %z: tensor<5x1xf32>,
    %s: tensor<5x1xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xui8> -> tensor<5x24xf32>
  %1 = postfuse.binary sub %0, %z
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %2 = postfuse.binary mul %1, %s
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %3 = postfuse.inner_product %x, %2
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %3 : tensor<4x5xf32>
}

// CHECK-LABEL: @float_zero_point_rounds(
// CHECK: binary sub
// CHECK: inner_product %arg0, %{{[0-9]+}}
// CHECK-NOT: weights_
// CHECK: return
// REMARK: subtracting its zero point could round or wrap
func.func @float_zero_point_rounds(
    %x: tensor<4x24xf16>,
    %w: tensor<5x24xui8>,
    %z: tensor<5x1xf16>,
    %s: tensor<5x1xf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xui8> -> tensor<5x24xf16>
  %1 = postfuse.binary sub %0, %z
      : tensor<5x24xf16>, tensor<5x1xf16> -> tensor<5x24xf16>
  %2 = postfuse.binary mul %1, %s
      : tensor<5x24xf16>, tensor<5x1xf16> -> tensor<5x24xf16>
  %3 = postfuse.inner_product %x, %2
      : tensor<4x24xf16>, tensor<5x24xf16> -> tensor<4x5xf32>
  return %3 : tensor<4x5xf32>
}

// CHECK-LABEL: @float_zero_point_then_rounding(
// CHECK: binary sub
// CHECK: inner_product %arg0, %{{[0-9]+}}
// CHECK-NOT: weights_
// CHECK: return
// REMARK: it rounds to a narrow float, and its zero point is a float
func.func @float_zero_point_then_rounding(
    %x: tensor<4x24xbf16>,
    %w: tensor<5x24xui8>,
    %z: tensor<5x1xf32>,
    %s: tensor<5x1xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xui8> -> tensor<5x24xf32>
  %1 = postfuse.binary sub %0, %z
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %2 = postfuse.binary mul %1, %s
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %3 = postfuse.cast %2 : tensor<5x24xf32> -> tensor<5x24xbf16>
  %4 = postfuse.inner_product %x, %3
      : tensor<4x24xbf16>, tensor<5x24xbf16> -> tensor<4x5xf32>
  return %4 : tensor<4x5xf32>
}

// CHECK-LABEL: @float_zero_point_of_integers(
// CHECK: binary sub
// CHECK: inner_product %arg0, %{{[0-9]+}}
// CHECK-NOT: weights_
// CHECK: return
// REMARK: a zero point is a float
func.func @float_zero_point_of_integers(
    %x: tensor<4x24xi8>,
    %w: tensor<5x24xui8>,
    %z: tensor<5x1xf32>,
    %s: tensor<5x1xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xui8> -> tensor<5x24xf32>
  %1 = postfuse.binary sub %0, %z
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %2 = postfuse.binary mul %1, %s
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %3 = postfuse.inner_product %x, %2
      : tensor<4x24xi8>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %3 : tensor<4x5xf32>
}

// CHECK-LABEL: @split_after_cast(
// CHECK-NOT: binary
// CHECK: inner_product %arg0, %arg1
// CHECK-SAME: weights_scale(%{{.*}} : tensor<5x3xf32>)
func.func @split_after_cast(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xi4>,
    %s: tensor<5x3x1xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xi4> -> tensor<5x24xf32>
  %1 = postfuse.reshape %0 : tensor<5x24xf32> -> tensor<5x3x8xf32>
  %2 = postfuse.binary mul %1, %s
      : tensor<5x3x8xf32>, tensor<5x3x1xf32> -> tensor<5x3x8xf32>
  %3 = postfuse.reshape %2 : tensor<5x3x8xf32> -> tensor<5x24xf32>
  %4 = postfuse.inner_product %x, %3
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %4 : tensor<4x5xf32>
}

// CHECK-LABEL: @repeated_parameters(
// CHECK-NOT: binary
// CHECK: inner_product %arg0, %arg1
// CHECK-SAME: weights_scale(%{{.*}} : tensor<5x3xf32>)
// CHECK-SAME: weights_zero_point(%{{.*}} : tensor<5x3xi4>)
func.func @repeated_parameters(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xi4>,
    %s: tensor<5x3x1xf32>,
    %z: tensor<5x3x1xi4>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %z : tensor<5x3x1xi4> -> tensor<5x3x1xf32>
  %1 = postfuse.broadcast %0 : tensor<5x3x1xf32> -> tensor<5x3x8xf32>
  %2 = postfuse.reshape %1 : tensor<5x3x8xf32> -> tensor<5x24xf32>
  %3 = postfuse.broadcast %s : tensor<5x3x1xf32> -> tensor<5x3x8xf32>
  %4 = postfuse.reshape %3 : tensor<5x3x8xf32> -> tensor<5x24xf32>
  %5 = postfuse.cast %w : tensor<5x24xi4> -> tensor<5x24xf32>
  %6 = postfuse.binary sub %5, %2
      : tensor<5x24xf32>, tensor<5x24xf32> -> tensor<5x24xf32>
  %7 = postfuse.binary mul %4, %6
      : tensor<5x24xf32>, tensor<5x24xf32> -> tensor<5x24xf32>
  %8 = postfuse.inner_product %x, %7
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %8 : tensor<4x5xf32>
}

// CHECK-LABEL: @tiled_scales(
// CHECK: binary mul
// CHECK: inner_product %arg0, %{{[0-9]+}}
// CHECK-NOT: weights_
// CHECK: return
// REMARK: it has a scale for each element
func.func @tiled_scales(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xi4>,
    %s: tensor<5x1x3xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.broadcast %s : tensor<5x1x3xf32> -> tensor<5x8x3xf32>
  %1 = postfuse.reshape %0 : tensor<5x8x3xf32> -> tensor<5x24xf32>
  %2 = postfuse.cast %w : tensor<5x24xi4> -> tensor<5x24xf32>
  %3 = postfuse.binary mul %2, %1
      : tensor<5x24xf32>, tensor<5x24xf32> -> tensor<5x24xf32>
  %4 = postfuse.inner_product %x, %3
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %4 : tensor<4x5xf32>
}

// CHECK-LABEL: @float8_per_channel(
// CHECK-NEXT: inner_product %arg0, %arg1
// CHECK-SAME: weights_scale(%arg2
func.func @float8_per_channel(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xf8E4M3FN>,
    %s: tensor<5x1xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xf8E4M3FN> -> tensor<5x24xf32>
  %1 = postfuse.binary mul %0, %s
      : tensor<5x24xf32>, tensor<5x1xf32> -> tensor<5x24xf32>
  %2 = postfuse.inner_product %x, %1
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %2 : tensor<4x5xf32>
}

// CHECK-LABEL: @float8_per_tensor(
// CHECK-NEXT: inner_product %arg0, %arg1
// CHECK-SAME: weights_scale(%arg2
func.func @float8_per_tensor(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xf8E4M3FN>,
    %s: tensor<f32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xf8E4M3FN> -> tensor<5x24xf32>
  %1 = postfuse.binary mul %0, %s
      : tensor<5x24xf32>, tensor<f32> -> tensor<5x24xf32>
  %2 = postfuse.inner_product %x, %1
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %2 : tensor<4x5xf32>
}

// CHECK-LABEL: @float8_rounds(
// CHECK: binary mul
// CHECK: inner_product %arg0, %{{[0-9]+}}
// CHECK-NOT: weights_
// CHECK: return
// REMARK: it rounds each scaled float to a narrow one
func.func @float8_rounds(
    %x: tensor<4x24xbf16>,
    %w: tensor<5x24xf8E4M3FN>,
    %s: tensor<bf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xf8E4M3FN> -> tensor<5x24xbf16>
  %1 = postfuse.binary mul %0, %s
      : tensor<5x24xbf16>, tensor<bf16> -> tensor<5x24xbf16>
  %2 = postfuse.inner_product %x, %1
      : tensor<4x24xbf16>, tensor<5x24xbf16> -> tensor<4x5xf32>
  return %2 : tensor<4x5xf32>
}

// CHECK-LABEL: @float8_per_term(
// CHECK: binary mul
// CHECK: inner_product %arg0, %{{[0-9]+}}
// CHECK-NOT: weights_
// CHECK: return
// REMARK: floats take only a scale that is the same for a whole sum
func.func @float8_per_term(
    %x: tensor<4x24xf32>,
    %w: tensor<5x24xf8E4M3FN>,
    %s: tensor<24xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<5x24xf8E4M3FN> -> tensor<5x24xf32>
  %1 = postfuse.binary mul %0, %s
      : tensor<5x24xf32>, tensor<24xf32> -> tensor<5x24xf32>
  %2 = postfuse.inner_product %x, %1
      : tensor<4x24xf32>, tensor<5x24xf32> -> tensor<4x5xf32>
  return %2 : tensor<4x5xf32>
}

// CHECK-LABEL: @dynamic_reshape(
// CHECK: binary mul
// CHECK-NOT: weights_
// CHECK: return
// REMARK: it is reshaped with a dynamic extent
func.func @dynamic_reshape(
    %x: tensor<4x24xf32>, %w: tensor<?x3x8xi4>, %s: tensor<3x1xf32>)
    -> tensor<4x7xf32> {
  %0 = postfuse.cast %w : tensor<?x3x8xi4> -> tensor<?x3x8xf32>
  %1 = postfuse.binary mul %0, %s
      : tensor<?x3x8xf32>, tensor<3x1xf32> -> tensor<?x3x8xf32>
  %2 = postfuse.reshape %1 : tensor<?x3x8xf32> -> tensor<7x24xf32>
  %3 = postfuse.inner_product %x, %2
      : tensor<4x24xf32>, tensor<7x24xf32> -> tensor<4x7xf32>
  return %3 : tensor<4x7xf32>
}
