// `--check` leaves room for the error of each function of two operands.

// RUN: postfuse-run %s --check

!floats = tensor<256xf32>

func.func @main(%x: !floats, %y: !floats) -> (!floats, !floats) {
  %angle = postfuse.binary atan2 %x, %y : !floats, !floats -> !floats
  %base = postfuse.eltwise abs %x : !floats
  %power = postfuse.binary pow %base, %y : !floats, !floats -> !floats
  return %angle, %power : !floats, !floats
}
