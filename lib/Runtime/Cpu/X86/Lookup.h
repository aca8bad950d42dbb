// A table of 256 bytes, looked up with permutations. A gather instruction takes
// several times as long on some processors.

#ifndef POSTFUSE_RUNTIME_CPU_X86_LOOKUP_H
#define POSTFUSE_RUNTIME_CPU_X86_LOOKUP_H

#include "Runtime/Cpu/Schedule/ByteFunctions.h"
#include "Runtime/Cpu/X86/Lanes.h"

namespace postfuse::cpu {

/// The steps of a program that take as long as one lookup.
inline size_t lookupSteps(const Target &target) {
  return hasAvx512(target) ? 14 : 32;
}

Lanes emitLookup(VectorBlock &block, const ByteTable &table,
                 const Lanes &index);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_LOOKUP_H
