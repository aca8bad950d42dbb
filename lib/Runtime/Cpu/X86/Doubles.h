// Instruction selection for what only F64 needs. Comparisons, selects and
// bitcasts are those of any value that takes two vectors.

#ifndef POSTFUSE_RUNTIME_CPU_X86_DOUBLES_H
#define POSTFUSE_RUNTIME_CPU_X86_DOUBLES_H

#include "Runtime/Cpu/X86/Lanes.h"

namespace postfuse::cpu {

/// A primitive from F64 to F64.
Lanes emitDoubleArithmetic(VectorBlock &block, Primitive primitive,
                           const Lanes &a, const Lanes &b);

/// Converts an F32, an I32 or an I64.
Lanes emitToDouble(VectorBlock &block, const Lanes &value);

/// Rounds to an F32, or drops the fraction to give an I32 or an I64.
Lanes emitFromDouble(VectorBlock &block, const Lanes &value, ScalarType type);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_DOUBLES_H
