// The I64 primitives that AVX2 has no instruction for. They go through memory,
// one lane at a time, and change rax and rdx.

#ifndef POSTFUSE_X86_SCALARLANES_H
#define POSTFUSE_X86_SCALARLANES_H

#include "X86/Lanes.h"

namespace postfuse::x86 {

Lanes emitDivide64(VectorBlock &block, const Lanes &dividend,
                   const Lanes &divisor, bool isSigned);
Lanes emitInt64ToFloat(VectorBlock &block, const Lanes &value);
Lanes emitFloatToInt64(VectorBlock &block, const Lanes &value);

} // namespace postfuse::x86

#endif // POSTFUSE_X86_SCALARLANES_H
