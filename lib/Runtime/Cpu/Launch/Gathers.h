#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_GATHERS_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_GATHERS_H

#include "Core/Index/Range.h"
#include "Runtime/Cpu/Launch/TileProgram.h"

namespace postfuse::cpu {

/// Adds to `recipe` the element of `operand` that `index` picks. Whatever the
/// index and whatever lanes are idle, the code touches no byte outside
/// `reach`, the offsets that the gather is known to have in its buffer. Offset
/// 0 may lie outside, since a tile moves the origin of its operands.
Scalar includeGather(TileRecipe &recipe, const TileOperand &operand,
                     const Indirection &indirection, const Range &reach,
                     Scalar index);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_GATHERS_H
