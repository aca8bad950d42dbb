// RUN: postfuse-opt %s --postfuse-fold-into-products | FileCheck %s
// RUN: postfuse-opt %s --postfuse-fold-into-products --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// CHECK-LABEL: @transposes(
// CHECK-NEXT: %[[R:.*]] = postfuse.inner_product %arg0, %arg1 axes "km,nk->mn"
// CHECK-NEXT: return %[[R]]
func.func @transposes(
    %x: tensor<3x4xf32>, %w: tensor<5x3xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.transpose %x [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  %1 = postfuse.transpose %w [1, 0] : tensor<5x3xf32> -> tensor<3x5xf32>
  %2 = postfuse.inner_product %0, %1 axes "mk,kn->mn"
      : tensor<4x3xf32>, tensor<3x5xf32> -> tensor<4x5xf32>
  return %2 : tensor<4x5xf32>
}

// CHECK-LABEL: @shared_weights(
// CHECK-NEXT: %[[R:.*]] = postfuse.inner_product %arg0, %arg1 axes "bmk,kn->bmn"
// CHECK-NEXT: return %[[R]]
func.func @shared_weights(
    %x: tensor<2x4x3xi8>, %w: tensor<3x5xi8>)
    -> tensor<2x4x5xi32> {
  %0 = postfuse.broadcast %w : tensor<3x5xi8> -> tensor<2x3x5xi8>
  %1 = postfuse.inner_product %x, %0 axes "bmk,bkn->bmn"
      : tensor<2x4x3xi8>, tensor<2x3x5xi8> -> tensor<2x4x5xi32>
  return %1 : tensor<2x4x5xi32>
}

// CHECK-LABEL: @repeated_columns(
// CHECK: postfuse.broadcast
func.func @repeated_columns(
    %x: tensor<4x3xi8>, %w: tensor<3x1xi8>)
    -> tensor<4x5xi32> {
  %0 = postfuse.broadcast %w : tensor<3x1xi8> -> tensor<3x5xi8>
  %1 = postfuse.inner_product %x, %0 axes "mk,kn->mn"
      : tensor<4x3xi8>, tensor<3x5xi8> -> tensor<4x5xi32>
  return %1 : tensor<4x5xi32>
}

// CHECK-LABEL: @widenings(
// CHECK-NEXT: %[[R:.*]] = postfuse.inner_product %arg0, %arg1
// CHECK-NEXT: return %[[R]]
func.func @widenings(
    %x: tensor<4x3xbf16>, %w: tensor<3x5xf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %x : tensor<4x3xbf16> -> tensor<4x3xf32>
  %1 = postfuse.cast %w : tensor<3x5xf16> -> tensor<3x5xf32>
  %2 = postfuse.inner_product %0, %1 axes "mk,kn->mn"
      : tensor<4x3xf32>, tensor<3x5xf32> -> tensor<4x5xf32>
  return %2 : tensor<4x5xf32>
}

// CHECK-LABEL: @narrowing(
// CHECK: postfuse.cast
func.func @narrowing(
    %x: tensor<4x3xf32>, %w: tensor<3x5xbf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %x : tensor<4x3xf32> -> tensor<4x3xbf16>
  %1 = postfuse.inner_product %0, %w axes "mk,kn->mn"
      : tensor<4x3xbf16>, tensor<3x5xbf16> -> tensor<4x5xf32>
  return %1 : tensor<4x5xf32>
}

// CHECK-LABEL: @zero_points(
// CHECK-NEXT: inner_product %arg0, %arg2
// CHECK-SAME: source_zero_point(%arg1
// CHECK-SAME: weights_zero_point(%arg3
func.func @zero_points(
    %x: tensor<4x3xui8>,
    %zx: tensor<4x1xui8>,
    %w: tensor<3x5xi8>,
    %zw: tensor<5xi32>)
    -> tensor<4x5xi32> {
  %0 = postfuse.cast %x : tensor<4x3xui8> -> tensor<4x3xi32>
  %1 = postfuse.cast %zx : tensor<4x1xui8> -> tensor<4x1xi32>
  %2 = postfuse.binary sub %0, %1
      : tensor<4x3xi32>, tensor<4x1xi32> -> tensor<4x3xi32>
  %3 = postfuse.cast %w : tensor<3x5xi8> -> tensor<3x5xi32>
  %4 = postfuse.binary sub %3, %zw
      : tensor<3x5xi32>, tensor<5xi32> -> tensor<3x5xi32>
  %5 = postfuse.inner_product %2, %4 axes "mk,kn->mn"
      : tensor<4x3xi32>, tensor<3x5xi32> -> tensor<4x5xi32>
  return %5 : tensor<4x5xi32>
}

// CHECK-LABEL: @difference_wraps(
// CHECK: binary sub
// CHECK-NOT: zero_point
// CHECK: return
func.func @difference_wraps(
    %x: tensor<4x3xi8>, %z: tensor<i16>, %w: tensor<3x5xi8>)
    -> tensor<4x5xi32> {
  %0 = postfuse.cast %x : tensor<4x3xi8> -> tensor<4x3xi16>
  %1 = postfuse.binary sub %0, %z
      : tensor<4x3xi16>, tensor<i16> -> tensor<4x3xi16>
  %2 = postfuse.inner_product %1, %w axes "mk,kn->mn"
      : tensor<4x3xi16>, tensor<3x5xi8> -> tensor<4x5xi32>
  return %2 : tensor<4x5xi32>
}

// CHECK-LABEL: @zero_point_per_term(
// CHECK: binary sub
// REMARK: its parameters change with every term of the sum
func.func @zero_point_per_term(
    %x: tensor<4x3xi8>, %z: tensor<3xi8>, %w: tensor<3x5xi8>)
    -> tensor<4x5xi32> {
  %0 = postfuse.cast %x : tensor<4x3xi8> -> tensor<4x3xi32>
  %1 = postfuse.cast %z : tensor<3xi8> -> tensor<3xi32>
  %2 = postfuse.binary sub %0, %1
      : tensor<4x3xi32>, tensor<3xi32> -> tensor<4x3xi32>
  %3 = postfuse.inner_product %2, %w axes "mk,kn->mn"
      : tensor<4x3xi32>, tensor<3x5xi8> -> tensor<4x5xi32>
  return %3 : tensor<4x5xi32>
}

// CHECK-LABEL: @groups(
// CHECK-NOT: binary
// CHECK: inner_product
// CHECK-SAME: weights_scale(%{{.*}} : tensor<3x5xf16>)
// CHECK-SAME: weights_zero_point(%{{.*}} : tensor<3x5xui4>)
// CHECK-SAME: tensor<24x5xui4>
func.func @groups(
    %x: tensor<4x24xf32>,
    %w: tensor<3x8x5xui4>,
    %z: tensor<3x1x5xui4>,
    %s: tensor<3x1x5xf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<3x8x5xui4> -> tensor<3x8x5xf32>
  %1 = postfuse.cast %z : tensor<3x1x5xui4> -> tensor<3x1x5xf32>
  %2 = postfuse.binary sub %0, %1
      : tensor<3x8x5xf32>, tensor<3x1x5xf32> -> tensor<3x8x5xf32>
  %3 = postfuse.cast %s : tensor<3x1x5xf16> -> tensor<3x1x5xf32>
  %4 = postfuse.binary mul %2, %3
      : tensor<3x8x5xf32>, tensor<3x1x5xf32> -> tensor<3x8x5xf32>
  %5 = postfuse.reshape %4 : tensor<3x8x5xf32> -> tensor<24x5xf32>
  %6 = postfuse.inner_product %x, %5 axes "mk,kn->mn"
      : tensor<4x24xf32>, tensor<24x5xf32> -> tensor<4x5xf32>
  return %6 : tensor<4x5xf32>
}

// CHECK-LABEL: @transposed_groups(
// CHECK-NOT: reorder
// CHECK: axes "mk,nk->mn" weights_scale(%{{.*}} : tensor<5x3xf32>)
func.func @transposed_groups(
    %x: tensor<4x24xf32>, %w: tensor<5x3x8xi4>, %s: tensor<5x3x1xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.reorder %w input_scale(%s : tensor<5x3x1xf32>)
      : tensor<5x3x8xi4> -> tensor<5x3x8xf32>
  %1 = postfuse.reshape %0 : tensor<5x3x8xf32> -> tensor<5x24xf32>
  %2 = postfuse.transpose %1 [1, 0] : tensor<5x24xf32> -> tensor<24x5xf32>
  %3 = postfuse.inner_product %x, %2 axes "mk,kn->mn"
      : tensor<4x24xf32>, tensor<24x5xf32> -> tensor<4x5xf32>
  return %3 : tensor<4x5xf32>
}

// Equal scales are not next to each other along K.
// CHECK-LABEL: @interleaved_groups(
// CHECK: binary mul
// CHECK-NOT: weights_scale
// CHECK: return
func.func @interleaved_groups(
    %x: tensor<4x24xf32>, %w: tensor<8x3x5xi4>, %s: tensor<3x5xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<8x3x5xi4> -> tensor<8x3x5xf32>
  %1 = postfuse.binary mul %0, %s
      : tensor<8x3x5xf32>, tensor<3x5xf32> -> tensor<8x3x5xf32>
  %2 = postfuse.reshape %1 : tensor<8x3x5xf32> -> tensor<24x5xf32>
  %3 = postfuse.inner_product %x, %2 axes "mk,kn->mn"
      : tensor<4x24xf32>, tensor<24x5xf32> -> tensor<4x5xf32>
  return %3 : tensor<4x5xf32>
}

// CHECK-LABEL: @rounded_weights(
// CHECK: %[[W:.*]] = postfuse.reorder {{.*}} input_scale({{.*}}) input_zero_point({{.*}}) : tensor<24x5xui4> -> tensor<24x5xbf16>
// CHECK-NEXT: inner_product %arg0, %[[W]] axes "mk,kn->mn" :
func.func @rounded_weights(
    %x: tensor<4x24xbf16>, %w: tensor<3x8x5xui4>, %s: tensor<3x1x5xbf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<3x8x5xui4> -> tensor<3x8x5xbf16>
  %1 = arith.constant dense<8.0> : tensor<bf16>
  %2 = postfuse.binary sub %0, %1
      : tensor<3x8x5xbf16>, tensor<bf16> -> tensor<3x8x5xbf16>
  %3 = postfuse.binary mul %2, %s
      : tensor<3x8x5xbf16>, tensor<3x1x5xbf16> -> tensor<3x8x5xbf16>
  %4 = postfuse.reshape %3 : tensor<3x8x5xbf16> -> tensor<24x5xbf16>
  %5 = postfuse.inner_product %x, %4 axes "mk,kn->mn"
      : tensor<4x24xbf16>, tensor<24x5xbf16> -> tensor<4x5xf32>
  return %5 : tensor<4x5xf32>
}

// bf16 does not hold every difference down to -383.
// CHECK-LABEL: @difference_rounds(
// CHECK: binary sub
// CHECK-NEXT: binary mul
func.func @difference_rounds(
    %x: tensor<4x3xbf16>,
    %w: tensor<3x5xi8>,
    %z: tensor<5xui8>,
    %s: tensor<5xbf16>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %w : tensor<3x5xi8> -> tensor<3x5xbf16>
  %1 = postfuse.cast %z : tensor<5xui8> -> tensor<5xbf16>
  %2 = postfuse.binary sub %0, %1
      : tensor<3x5xbf16>, tensor<5xbf16> -> tensor<3x5xbf16>
  %3 = postfuse.binary mul %2, %s
      : tensor<3x5xbf16>, tensor<5xbf16> -> tensor<3x5xbf16>
  %4 = postfuse.inner_product %x, %3 axes "mk,kn->mn"
      : tensor<4x3xbf16>, tensor<3x5xbf16> -> tensor<4x5xf32>
  return %4 : tensor<4x5xf32>
}

// CHECK-LABEL: @both_dequantized(
// CHECK-NOT: binary
// CHECK: inner_product %arg0, %arg2
// CHECK-SAME: source_scale(%arg1
// CHECK-SAME: source_zero_point
// CHECK-SAME: weights_scale(%arg3
func.func @both_dequantized(
    %x: tensor<4x3xui8>,
    %sx: tensor<4x1xf32>,
    %w: tensor<3x5xi8>,
    %sw: tensor<5xf32>)
    -> tensor<4x5xf32> {
  %0 = postfuse.cast %x : tensor<4x3xui8> -> tensor<4x3xi32>
  %1 = arith.constant dense<128> : tensor<i32>
  %2 = postfuse.binary sub %0, %1
      : tensor<4x3xi32>, tensor<i32> -> tensor<4x3xi32>
  %3 = postfuse.cast %2 : tensor<4x3xi32> -> tensor<4x3xf32>
  %4 = postfuse.binary mul %3, %sx
      : tensor<4x3xf32>, tensor<4x1xf32> -> tensor<4x3xf32>
  %5 = postfuse.cast %w : tensor<3x5xi8> -> tensor<3x5xf32>
  %6 = postfuse.binary mul %5, %sw
      : tensor<3x5xf32>, tensor<5xf32> -> tensor<3x5xf32>
  %7 = postfuse.inner_product %4, %6 axes "mk,kn->mn"
      : tensor<4x3xf32>, tensor<3x5xf32> -> tensor<4x5xf32>
  return %7 : tensor<4x5xf32>
}

// CHECK-LABEL: @integer_sum_could_overflow(
// CHECK: tensor<1x2xf32>, tensor<2x1xi16>
// REMARK: an integer sum would lie in [-2147418112, 2147483648], and could overflow
func.func @integer_sum_could_overflow(
    %x: tensor<1x2xi16>, %w: tensor<2x1xi16>)
    -> tensor<1x1xf32> {
  %0 = postfuse.cast %x : tensor<1x2xi16> -> tensor<1x2xf32>
  %1 = postfuse.cast %w : tensor<2x1xi16> -> tensor<2x1xf32>
  %2 = postfuse.inner_product %0, %1 axes "mk,kn->mn"
      : tensor<1x2xf32>, tensor<2x1xf32> -> tensor<1x1xf32>
  return %2 : tensor<1x1xf32>
}

// CHECK-LABEL: @conversion_hides_an_extent(
// CHECK-NEXT: %[[W:.*]] = postfuse.cast %arg1
// CHECK-NEXT: postfuse.inner_product %arg0, %[[W]]
// REMARK: it changes which extents are dynamic
func.func @conversion_hides_an_extent(
    %x: tensor<3x8xf32>, %w: tensor<4x8xi8>) -> tensor<3x?xf32> {
  %0 = postfuse.cast %w : tensor<4x8xi8> -> tensor<?x8xf32>
  %1 = postfuse.inner_product %x, %0
      : tensor<3x8xf32>, tensor<?x8xf32> -> tensor<3x?xf32>
  return %1 : tensor<3x?xf32>
}

// A static 1 broadcasts, and a dynamic extent does not.
// CHECK-LABEL: @conversion_shows_a_one(
// CHECK: weights_scale(%{{.*}} : tensor<1x1xf32>)
func.func @conversion_shows_a_one(
    %x: tensor<3x8xf32>, %w: tensor<4x8xi8>, %s: tensor<?x1xf16>)
    -> tensor<3x4xf32> {
  %0 = postfuse.cast %s : tensor<?x1xf16> -> tensor<1x1xf32>
  %1 = postfuse.reorder %w input_scale(%0 : tensor<1x1xf32>)
      : tensor<4x8xi8> -> tensor<4x8xf32>
  %2 = postfuse.inner_product %x, %1
      : tensor<3x8xf32>, tensor<4x8xf32> -> tensor<3x4xf32>
  return %2 : tensor<3x4xf32>
}
