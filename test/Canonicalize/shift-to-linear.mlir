// RUN: postfuse-opt %s --postfuse-shift-to-linear | FileCheck %s
// RUN: postfuse-opt %s --postfuse-shift-to-linear --mlir-disable-threading \
// RUN:   --remarks-filter=postfuse 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK
// RUN: postfuse-opt %s --postfuse-shift-to-linear=force \
// RUN:   | FileCheck %s --check-prefix=FORCE

// CHECK-LABEL: @floor(
// CHECK: eltwise linear %{{.*}} alpha 0.25 beta -0.375 :
// REMARK: the input lies in [-32768, 32767], and the linear is exact in [-8388606, 8388606]
func.func @floor(%x: tensor<64xi16>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi16> -> tensor<64xi32>
  %1 = postfuse.shift right %0 by 2 : tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @half_up(
// CHECK: eltwise linear %arg0 alpha 0.25 beta 0.125 :
func.func @half_up(%x: tensor<64xi16>) -> tensor<64xi16> {
  %0 = postfuse.shift right %x by 2 rounding half_up : tensor<64xi16>
  return %0 : tensor<64xi16>
}

// CHECK-LABEL: @half_even(
// CHECK: eltwise linear %arg0 alpha 0.25 :
func.func @half_even(%x: tensor<64xi16>) -> tensor<64xi16> {
  %0 = postfuse.shift right %x by 2 rounding half_even : tensor<64xi16>
  return %0 : tensor<64xi16>
}

// CHECK-LABEL: @half_away(
// CHECK: postfuse.shift
func.func @half_away(%x: tensor<64xi16>) -> tensor<64xi16> {
  %0 = postfuse.shift right %x by 2 rounding half_away : tensor<64xi16>
  return %0 : tensor<64xi16>
}

// CHECK-LABEL: @half_away_of_relu(
// CHECK: eltwise linear %{{.*}} alpha 0.25 beta 0.125 :
func.func @half_away_of_relu(%x: tensor<64xi16>) -> tensor<64xi16> {
  %0 = postfuse.eltwise relu %x : tensor<64xi16>
  %1 = postfuse.shift right %0 by 2 rounding half_away : tensor<64xi16>
  return %1 : tensor<64xi16>
}

// CHECK-LABEL: @logical(
// CHECK: postfuse.shift
// FORCE-LABEL: @logical(
// FORCE: postfuse.shift
func.func @logical(%x: tensor<64xi16>) -> tensor<64xi16> {
  %0 = postfuse.shift logical_right %x by 2 : tensor<64xi16>
  return %0 : tensor<64xi16>
}

// CHECK-LABEL: @floats(
// CHECK: eltwise linear %arg0 alpha 0.125 beta -0.0
func.func @floats(%x: tensor<64xf16>) -> tensor<64xf16> {
  %0 = postfuse.shift right %x by 3 : tensor<64xf16>
  return %0 : tensor<64xf16>
}

// CHECK-LABEL: @unknown_range(
// CHECK: postfuse.shift
// REMARK: the input lies in [-2147483648, 2147483647], and the linear is exact in [-8372224, 8372224] only
// FORCE-LABEL: @unknown_range(
// FORCE: eltwise linear
func.func @unknown_range(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.shift right %x by 15 : tensor<64xi32>
  return %0 : tensor<64xi32>
}

// CHECK-LABEL: @too_far(
// CHECK: postfuse.shift
func.func @too_far(%x: tensor<64xi8>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi8> -> tensor<64xi32>
  %1 = postfuse.shift right %0 by 24 : tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @per_channel(
// CHECK: postfuse.shift
// REMARK: the amount varies
func.func @per_channel(
    %x: tensor<64xi16>, %n: tensor<64xi8>)
    -> tensor<64xi16> {
  %0 = postfuse.shift right %x by %n : tensor<64xi16>, tensor<64xi8>
  return %0 : tensor<64xi16>
}

// CHECK-LABEL: @left(
// CHECK: eltwise linear %{{.*}} alpha 65536.0 :
func.func @left(%x: tensor<64xi16>) -> tensor<64xi32> {
  %0 = postfuse.cast %x : tensor<64xi16> -> tensor<64xi32>
  %1 = postfuse.shift left %0 by 16 : tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @left_wraps(
// CHECK: postfuse.shift
func.func @left_wraps(%x: tensor<64xi16>) -> tensor<64xi8> {
  %0 = postfuse.cast %x : tensor<64xi16> -> tensor<64xi32>
  %1 = postfuse.shift left %0 by 17 : tensor<64xi32>
  %2 = postfuse.reorder %1 : tensor<64xi32> -> tensor<64xi8>
  return %2 : tensor<64xi8>
}

// CHECK-LABEL: @by_16_into_s8(
// CHECK: eltwise linear
// REMARK: the result is clamped to [-128, 127]
func.func @by_16_into_s8(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = postfuse.shift right %x by 16 : tensor<64xi32>
  %1 = postfuse.reorder %0 : tensor<64xi32> -> tensor<64xi8>
  return %1 : tensor<64xi8>
}

// CHECK-LABEL: @by_16_into_u8(
// CHECK: postfuse.shift
func.func @by_16_into_u8(%x: tensor<64xi32>) -> tensor<64xui8> {
  %0 = postfuse.shift right %x by 16 : tensor<64xi32>
  %1 = postfuse.reorder %0 : tensor<64xi32> -> tensor<64xui8>
  return %1 : tensor<64xui8>
}

// CHECK-LABEL: @by_17_into_s8(
// CHECK: postfuse.shift
func.func @by_17_into_s8(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = postfuse.shift right %x by 17 : tensor<64xi32>
  %1 = postfuse.reorder %0 : tensor<64xi32> -> tensor<64xi8>
  return %1 : tensor<64xi8>
}

// CHECK-LABEL: @clamp_behind_views(
// CHECK: eltwise linear
func.func @clamp_behind_views(%x: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %0 = postfuse.shift right %x by 20 : tensor<8x8xi32>
  %1 = postfuse.eltwise relu %0 : tensor<8x8xi32>
  %2 = postfuse.transpose %1 [1, 0] : tensor<8x8xi32> -> tensor<8x8xi32>
  %3 = arith.constant dense<7> : tensor<i32>
  %4 = postfuse.binary min %2, %3
      : tensor<8x8xi32>, tensor<i32> -> tensor<8x8xi32>
  return %4 : tensor<8x8xi32>
}

// CHECK-LABEL: @clip(
// CHECK: eltwise linear
func.func @clip(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.shift right %x by 20 : tensor<64xi32>
  %1 = postfuse.eltwise clip %0 alpha -8.0 beta 6.5 : tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @range_above_and_clamp_below(
// CHECK: eltwise linear
func.func @range_above_and_clamp_below(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = arith.constant dense<1000> : tensor<i32>
  %1 = postfuse.binary min %x, %0
      : tensor<64xi32>, tensor<i32> -> tensor<64xi32>
  %2 = postfuse.shift right %1 by 4 : tensor<64xi32>
  %3 = postfuse.eltwise relu %2 : tensor<64xi32>
  return %3 : tensor<64xi32>
}

// CHECK-LABEL: @clamp_below_only(
// CHECK: postfuse.shift
func.func @clamp_below_only(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = postfuse.shift right %x by 4 : tensor<64xi32>
  %1 = postfuse.eltwise relu %0 : tensor<64xi32>
  return %1 : tensor<64xi32>
}

// CHECK-LABEL: @unclamped_use(
// CHECK: postfuse.shift
func.func @unclamped_use(
    %x: tensor<64xi32>)
    -> (tensor<64xi32>, tensor<64xi8>) {
  %0 = postfuse.shift right %x by 12 : tensor<64xi32>
  %1 = postfuse.reorder %0 : tensor<64xi32> -> tensor<64xi8>
  return %0, %1 : tensor<64xi32>, tensor<64xi8>
}

// CHECK-LABEL: @truncation_is_no_clamp(
// CHECK: postfuse.shift
func.func @truncation_is_no_clamp(%x: tensor<64xi32>) -> tensor<64xi8> {
  %0 = postfuse.shift right %x by 12 : tensor<64xi32>
  %1 = postfuse.cast %0 : tensor<64xi32> -> tensor<64xi8>
  return %1 : tensor<64xi8>
}

// CHECK-LABEL: @depth_256(
// CHECK: eltwise linear
func.func @depth_256(
    %x: tensor<2x256xui8>, %w: tensor<256x2xi8>)
    -> tensor<2x2xi32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn"
      : tensor<2x256xui8>, tensor<256x2xi8> -> tensor<2x2xi32>
  %1 = postfuse.shift right %0 by 12 : tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// CHECK-LABEL: @depth_257(
// CHECK: postfuse.shift
// REMARK: the input lies in [-8388480, 8322945]
func.func @depth_257(
    %x: tensor<2x257xui8>, %w: tensor<257x2xi8>)
    -> tensor<2x2xi32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn"
      : tensor<2x257xui8>, tensor<257x2xi8> -> tensor<2x2xi32>
  %1 = postfuse.shift right %0 by 12 : tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// CHECK-LABEL: @unknown_bias(
// CHECK: postfuse.shift
func.func @unknown_bias(
    %x: tensor<2x4xui8>, %w: tensor<4x2xi8>, %b: tensor<2xi32>)
    -> tensor<2x2xi32> {
  %0 = postfuse.inner_product %x, %w axes "mk,kn->mn"
      bias(%b : tensor<2xi32>)
      : tensor<2x4xui8>, tensor<4x2xi8> -> tensor<2x2xi32>
  %1 = postfuse.shift right %0 by 12 : tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// CHECK-LABEL: @literal_weights(
// CHECK: eltwise linear
// REMARK: the input lies in [-7470982, 7471012]
func.func @literal_weights(%x: tensor<2x3xi16>) -> tensor<2x2xi32> {
  %0 = arith.constant dense<[[127, 1], [1, -127], [-2, 100]]> : tensor<3x2xi8>
  %1 = arith.constant dense<[-5, 9]> : tensor<2xi32>
  %2 = postfuse.inner_product %x, %0 axes "mk,kn->mn"
      bias(%1 : tensor<2xi32>)
      : tensor<2x3xi16>, tensor<3x2xi8> -> tensor<2x2xi32>
  %3 = postfuse.shift right %2 by 12 : tensor<2x2xi32>
  return %3 : tensor<2x2xi32>
}
