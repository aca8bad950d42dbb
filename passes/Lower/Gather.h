// How an offset that uses indirect loops (see Position.h) becomes a gather.

#ifndef POSTFUSE_LOWER_GATHER_H
#define POSTFUSE_LOWER_GATHER_H

#include "Analysis/Position.h"
#include "Core/Plan/Kernel.h"
#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse::lower {

/// A load's map and indirection, and the index that it takes.
struct Gathered {
  IndexMap map;
  Indirection indirection;
  Scalar index;
};

/// Takes the indirect loops out of `offset`, which uses some. `indexOf` gives
/// the I32 or I64 that each stands for, which is still to be clamped.
Gathered separateIndices(const IndexMap &offset, const LoopNest &nest,
                         llvm::function_ref<Scalar(unsigned)> indexOf);

/// An element of the integer `type` as an index that is clamped alike.
Scalar toIndex(Scalar carrier, ElementType type);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_GATHER_H
