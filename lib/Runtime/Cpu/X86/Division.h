// A division by a value that is the same all along a row, as in a softmax, a
// norm or a quantization. Intel's divider takes 11 cycles for 16 floats. With
// the divisor's reciprocal, a multiplication and two fused multiply-adds give
// the same, correctly rounded quotient (Brisebarre, Muller and Raina, 2004),
// unless one of them overflows or underflows. A vector in which one might is
// divided after all.

#ifndef POSTFUSE_RUNTIME_CPU_X86_DIVISION_H
#define POSTFUSE_RUNTIME_CPU_X86_DIVISION_H

#include "Runtime/Cpu/X86/Lanes.h"

namespace postfuse::cpu {

/// The vector instructions that run in the time of one division, and those that
/// take its place.
inline constexpr int divisionSlots = 22, reciprocalSlots = 7;

/// NaN for a divisor that emitDivision() has to divide by.
Lanes emitReciprocal(VectorBlock &block, const Lanes &divisor);

/// What emitReciprocal() gave, as the divisions of one block use it.
struct Reciprocal {
  Reciprocal(VectorBlock &block, const Lanes &value);

  Lanes value;
  /// The one dividend whose quotient may be tiny: 0, or NaN for none.
  Vector zero;
};

/// Needs AVX-512.
Lanes emitDivision(VectorBlock &block, const Lanes &dividend,
                   const Lanes &divisor, const Reciprocal &reciprocal);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_DIVISION_H
