// Instruction selection: each primitive of a scalar program, on vectors.

#ifndef POSTFUSE_RUNTIME_CPU_X86_PRIMITIVES_H
#define POSTFUSE_RUNTIME_CPU_X86_PRIMITIVES_H

#include "Runtime/Cpu/X86/Lanes.h"

namespace postfuse::cpu {

Lanes emitConstant(VectorBlock &block, ScalarType type, uint64_t bits);

/// `primitive` has operands and is no reduction; `type` is that of its result.
/// The code may change rax, rdx and k1.
Lanes emitPrimitive(VectorBlock &block, Primitive primitive, ScalarType type,
                    const Lanes &a, const Lanes &b = {}, const Lanes &c = {});

/// Combines all lanes with the binary `primitive`, into each of them.
Lanes emitAcrossLanes(VectorBlock &block, Primitive primitive, Lanes value);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_PRIMITIVES_H
