// The subnormals of f16 are kept, both ways.

// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower --postfuse-to-spirv \
// RUN:   | FileCheck %s
// RUN: postfuse-run %s --target=reference --entry=inputs --output=%t.h.npy --output=%t.f.npy
// RUN: %check_on_each_driver --input=%t.h.npy --input=%t.f.npy

// CHECK-LABEL: spirv.module @main_0_map
// CHECK: "DenormPreserve", 16

!halves = tensor<4xf16>
!floats = tensor<4xf32>

func.func @inputs() -> (!halves, !floats) {
  %h = arith.constant dense<[0x0001, 0x8001, 0x03FF, 0x0155]> : !halves
  %f = arith.constant dense<[6.0e-8, -3.0e-8, 6.1e-5, 2.0e-6]> : !floats
  return %h, %f : !halves, !floats
}

func.func @main(%h: !halves, %f: !floats) -> (tensor<4xi32>, tensor<4xi16>) {
  %wide = postfuse.cast %h : !halves -> !floats
  %0 = postfuse.bitcast %wide : !floats -> tensor<4xi32>
  %narrow = postfuse.cast %f : !floats -> !halves
  %1 = postfuse.bitcast %narrow : !halves -> tensor<4xi16>
  return %0, %1 : tensor<4xi32>, tensor<4xi16>
}
