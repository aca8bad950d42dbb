// What AVX2 has no instruction for, mostly on I64. It goes through memory, one
// lane at a time, and changes rax and rdx.

#ifndef POSTFUSE_RUNTIME_CPU_X86_SCALARLANES_H
#define POSTFUSE_RUNTIME_CPU_X86_SCALARLANES_H

#include "Runtime/Cpu/X86/Elements.h"

namespace postfuse::cpu {

Lanes emitDivide64(VectorBlock &block, const Lanes &dividend,
                   const Lanes &divisor, bool isSigned);
Lanes emitInt64ToFloat(VectorBlock &block, const Lanes &value, ScalarType type);
Lanes emitFloatToInt64(VectorBlock &block, const Lanes &value);
/// As emitGather().
Lanes emitScalarGather(VectorBlock &block, ElementType type,
                       const Locate &locate, const Lanes &bytes);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_SCALARLANES_H
