// Indices that are divided by 3 and by 6, beside a division of floats. NVIDIA's
// driver 580 gets this wrong if they are divided by a product of 64 bits.

// RUN: %check_on_each_driver

!plain = tensor<3x4x2x1x10xf32>
!blocked = tensor<3x4x2x1x10xf32, #postfuse.tag<"cAebD2a4d3a">>

func.func @main(%x: !plain, %y: !plain) -> !blocked {
  %0 = postfuse.eltwise tanh %y : !plain
  %1 = postfuse.binary mul %x, %0 : !plain, !plain -> !blocked
  return %1 : !blocked
}
