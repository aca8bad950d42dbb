// Loads and stores of consecutive elements, to and from their carriers. None
// touches a byte beyond those elements. The types are at least a byte wide.

#ifndef POSTFUSE_RUNTIME_CPU_X86_ELEMENTS_H
#define POSTFUSE_RUNTIME_CPU_X86_ELEMENTS_H

#include "Runtime/Cpu/X86/Lanes.h"

namespace postfuse::cpu {

/// Gives an address, after emitting any code that it needs. That code may
/// change rax; the code here changes rdx and k1.
using Locate = std::function<Xbyak::RegExp(Assembler &)>;

/// With AVX-512, a `count` that is only known at run time, from `tailMask`. So
/// one routine serves rows of any length.
inline constexpr int maskedCount = -1;
/// A bit for each lane that has an element, and those of the upper eight.
inline constexpr Xbyak::Opmask tailMask(4), upperTailMask(5);

/// Loads `count` elements, no more than there are lanes.
Lanes emitLoad(VectorBlock &block, ElementType type, const Locate &locate,
               int count);

/// Loads one element into every lane.
Lanes emitBroadcast(VectorBlock &block, ElementType type, const Locate &locate);

/// Loads into each lane the element that lies its number of `bytes` from the
/// address, which is one register. The type is at most 32 bits wide, and is not
/// signed if it is narrower.
Lanes emitGather(VectorBlock &block, ElementType type, const Locate &locate,
                 const Lanes &bytes);

/// Stores the first `count` elements of `values`, which are either all full or
/// just one.
void emitStore(VectorBlock &block, ElementType type, const Locate &locate,
               std::span<const Lanes> values, int count);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_ELEMENTS_H
