#ifndef POSTFUSE_X86_GATHERS_H
#define POSTFUSE_X86_GATHERS_H

#include "Core/Range.h"
#include "X86/TileProgram.h"

namespace postfuse::x86 {

/// Adds to `recipe` the element of `operand` that `index` picks. Whatever the
/// index and whatever lanes are idle, the code touches no byte past `reach`,
/// the offsets that the gather is known to have in its buffer.
Scalar includeGather(TileRecipe &recipe, const TileOperand &operand,
                     const Indirection &indirection, const Range &reach,
                     Scalar index);

} // namespace postfuse::x86

#endif // POSTFUSE_X86_GATHERS_H
