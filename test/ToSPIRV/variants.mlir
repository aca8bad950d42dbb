// Which variants a kernel gets, and what marks each.

// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower --postfuse-to-spirv \
// RUN:   | FileCheck %s --implicit-check-not=spirv.module

// CHECK: spirv.module @contiguous_0_map PhysicalStorageBuffer64 Vulkan
// CHECK-NOT: Workgroup>
// CHECK:   spirv.Load {{.*}} ["Aligned", 16] : vector<4xi32>
// CHECK:   spirv.FMul {{.*}} {no_contraction}
// CHECK:   spirv.Store {{.*}} ["Aligned", 16] : vector<4xi32>
// CHECK:   "SignedZeroInfNanPreserve", 32
// CHECK:   "RoundingModeRTE", 32
func.func @contiguous(%x: tensor<3x1001xf32>) -> tensor<3x1001xf32> {
  %y = postfuse.eltwise square %x : tensor<3x1001xf32>
  return %y : tensor<3x1001xf32>
}

// CHECK: spirv.module @turned_0_transpose_32x32
// CHECK:   spirv.Load {{.*}} ["Aligned", 16]
// CHECK:   spirv.Store "Workgroup"
// CHECK:   spirv.ControlBarrier
// CHECK:   spirv.Store {{.*}} ["Aligned", 16]
func.func @turned(%x: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %y = postfuse.transpose %x [1, 0] : tensor<64x64xf32> -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

// CHECK: spirv.module @nibbles_0_map
// CHECK:   spirv.AtomicAnd
// CHECK:   spirv.AtomicOr
func.func @nibbles(%x: tensor<3x5xi4>) -> tensor<5x3xi4> {
  %y = postfuse.transpose %x [1, 0] : tensor<3x5xi4> -> tensor<5x3xi4>
  return %y : tensor<5x3xi4>
}

// CHECK: spirv.module @rows_0_reduce_rows_32
// CHECK:   spirv.GroupNonUniformFAdd <Subgroup> <Reduce>
func.func @rows(%x: tensor<8x128xf32>) -> tensor<8x1xf32> {
  %y = postfuse.reduce sum %x axes [1] : tensor<8x128xf32> -> tensor<8x1xf32>
  return %y : tensor<8x1xf32>
}

// CHECK: spirv.module @bfloat_0_matrix_16x16x16_32x32
// CHECK:   spirv.KHR.CooperativeMatrixMulAdd {{.*}}16x16xbf16
// CHECK: spirv.module @bfloat_0_matrix_8x16x16_64x64
// CHECK: spirv.module @bfloat_0_tiled_64x64
func.func @bfloat(%x: tensor<32x32xbf16>) -> tensor<32x32xf32> {
  %y = postfuse.inner_product %x, %x
      : tensor<32x32xbf16>, tensor<32x32xbf16> -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}

// Matrix units would round f32.
// CHECK: spirv.module @single_0_tiled_64x64
func.func @single(%x: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %y = postfuse.inner_product %x, %x
      : tensor<32x32xf32>, tensor<32x32xf32> -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}

// CHECK: spirv.module @decode_0_few_rows_1x16
// CHECK:   spirv.SUDot
func.func @decode(%x: tensor<1x64xui8>, %w: tensor<32x64xi8>)
    -> tensor<1x32xi32> {
  %y = postfuse.inner_product %x, %w
      : tensor<1x64xui8>, tensor<32x64xi8> -> tensor<1x32xi32>
  return %y : tensor<1x32xi32>
}

// CHECK: spirv.module @dynamic_0_transpose_32x32 Physical
// CHECK: spirv.module @dynamic_0_transpose_32x32_unaligned
// CHECK: spirv.module @dynamic_0_transpose_32x32_wide
func.func @dynamic(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = postfuse.transpose %x [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK: spirv.module @huge_0_map_wide
func.func @huge(%x: tensor<3000000000xi8>) -> tensor<3000000000xi8> {
  %y = postfuse.eltwise relu %x : tensor<3000000000xi8>
  return %y : tensor<3000000000xi8>
}
