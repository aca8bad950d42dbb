#ifndef POSTFUSE_CORE_SCALAR_REDUCTIONS_H
#define POSTFUSE_CORE_SCALAR_REDUCTIONS_H

#include "Core/Scalar/Program.h"

namespace postfuse {

/// The binary primitive that `reduction` repeats.
Primitive combinerOf(Primitive reduction, ScalarType type);
/// The bits of the value that a reduction starts from.
uint64_t identityOf(Primitive reduction, ScalarType type);

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_REDUCTIONS_H
