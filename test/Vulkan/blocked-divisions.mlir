// Indices that are divided by 3 and by 6, beside a division of floats. NVIDIA's
// driver gets this right only if the divisions are left to it.

// RUN: %check_on_each_driver
// RUN: postfuse-opt %s --postfuse-optimize --postfuse-lower --postfuse-to-spirv \
// RUN:   | FileCheck %s

// CHECK: spirv.UDiv {{.*}} : i32
// CHECK-NOT: spirv.ShiftRightLogical {{.*}} : i64

!plain = tensor<3x4x2x1x10xf32>
!blocked = tensor<3x4x2x1x10xf32, #postfuse.tag<"cAebD2a4d3a">>

func.func @main(%x: !plain, %y: !plain) -> !blocked {
  %0 = postfuse.eltwise tanh %y : !plain
  %1 = postfuse.binary mul %x, %0 : !plain, !plain -> !blocked
  return %1 : !blocked
}
