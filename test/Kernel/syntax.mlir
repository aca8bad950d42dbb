// RUN: postfuse-opt %s | postfuse-opt | FileCheck %s
// RUN: postfuse-opt %s --mlir-print-op-generic | postfuse-opt | FileCheck %s
// RUN: postfuse-opt %s --emit-bytecode | postfuse-opt --cse | FileCheck %s

// CHECK-LABEL: @blocked
//       CHECK: kernel.map once (%arg0) loops [2, 17]
//  CHECK-NEXT:   absorbed ["reorder"]
//  CHECK-NEXT:   cleared [#kernel.cleared<1 from "0" count "128">]
//       CHECK:   %[[X:.*]] = kernel.load <0 as f32 at "17*i0 + i1"> : f32
//  CHECK-NEXT:   %[[H:.*]] = kernel.float_to_half %[[X]]
//  CHECK-NEXT:   kernel.store %[[H]] to <1 as f16 at "32*i0 + i1"> : i32
func.func @blocked(%x: tensor<2x17xf32> {postfuse.constant})
    -> tensor<2x17xf16, #postfuse.tag<"aB16b">> {
  %y = kernel.map once (%x) loops [2, 17] absorbed ["reorder"]
      cleared [#kernel.cleared<1 from "0" count "128">]
      : (tensor<2x17xf32>) -> tensor<2x17xf16, #postfuse.tag<"aB16b">> {
    %0 = kernel.load <0 as f32 at "17*i0 + i1"> : f32
    %1 = kernel.float_to_half %0
    kernel.store %1 to <1 as f16 at "32*i0 + i1"> : i32
  }
  return %y : tensor<2x17xf16, #postfuse.tag<"aB16b">>
}

// CHECK-LABEL: @dequantized
//       CHECK: kernel.contraction (%arg0, %arg1, %arg2) loops [8, 4] over [64] in f32
//  CHECK-NEXT:   source <0 as bf16 at "64*i0 + i2">
//  CHECK-NEXT:   weights <1 as i4 at "64*i1 + i2">
//  CHECK-NEXT:   scale <2 as f32 at "2*i1 + i2 / 32"> dequantized bf16
//       CHECK:   %[[SUM:.*]] = kernel.accumulator : f32
//  CHECK-NEXT:   kernel.mul_add %[[SUM]], %[[SUM]], %[[SUM]]
func.func @dequantized(%x: tensor<8x64xbf16>, %w: tensor<4x64xi4>,
                       %scale: tensor<4x2xf32>) -> tensor<8x4xf32> {
  %y = kernel.contraction (%x, %w, %scale) loops [8, 4] over [64] in f32
      source <0 as bf16 at "64*i0 + i2">
      weights <1 as i4 at "64*i1 + i2">
      scale <2 as f32 at "2*i1 + i2 / 32"> dequantized bf16
      : (tensor<8x64xbf16>, tensor<4x64xi4>, tensor<4x2xf32>) -> tensor<8x4xf32> {
    %0 = kernel.accumulator : f32
    %1 = kernel.mul_add %0, %0, %0
    kernel.store %1 to <3 as f32 at "4*i0 + [0, 2, 1, 3][i1]"> : f32
  }
  return %y : tensor<8x4xf32>
}

// CHECK-LABEL: @dynamic
//  CHECK-SAME:   kernel.geometry = #kernel.geometry<["s0", 16] spans "16*s0">
//  CHECK-SAME:   kernel.requirements = [#kernel.equal<"2*s1", "s0" because "rows are paired">]
//  CHECK-SAME:   kernel.symbols = [#kernel.extent<argument 0 axis 0>, #kernel.quotient<"s0" by "2">]
//       CHECK: kernel.reduce (%arg0) loops ["s1"] over [32]
//  CHECK-NEXT:   geometries [#kernel.geometry<["s1"] spans "s1">]
//       CHECK:   kernel.reduce_max %{{.*}} : i32
func.func @dynamic(
    %x: tensor<?x16xi32> {kernel.geometry = #kernel.geometry<["s0", 16] spans "16*s0">})
    -> tensor<?xi32> attributes {
      kernel.symbols = [#kernel.extent<argument 0 axis 0>, #kernel.quotient<"s0" by "2">],
      kernel.requirements = [#kernel.equal<"2*s1", "s0" because "rows are paired">]} {
  %y = kernel.reduce (%x) loops ["s1"] over [32]
      geometries [#kernel.geometry<["s1"] spans "s1">]
      : (tensor<?x16xi32>) -> tensor<?xi32> {
    %0 = kernel.load <0 as i32 at "32*i0 + i1"> : i32
    %1 = kernel.reduce_max %0 : i32
    kernel.store %1 to <1 as i32 at "i0"> : i32
  }
  return %y : tensor<?xi32>
}
