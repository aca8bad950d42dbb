// Vulkan does not round quotients and roots correctly, so shaders correct them.
// Their bits are compared, to leave no tolerance.

// RUN: %check_on_each_driver

!floats = tensor<20000xf32>
!bits = tensor<20000xi32>

func.func @main(%x: !floats, %y: !floats) -> (!bits, !bits) {
  %quotient = postfuse.binary div %x, %y : !floats, !floats -> !floats
  %0 = postfuse.bitcast %quotient : !floats -> !bits
  %positive = postfuse.eltwise abs %x : !floats
  %root = postfuse.eltwise sqrt %positive : !floats
  %1 = postfuse.bitcast %root : !floats -> !bits
  return %0, %1 : !bits, !bits
}
