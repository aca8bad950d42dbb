#ifndef POSTFUSE_EXPAND_REMAINDER_H
#define POSTFUSE_EXPAND_REMAINDER_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

/// C's `fmodf`, bit for bit: what is left of the F32 x after taking away as
/// many whole y as fit.
Scalar fmod(Scalar x, Scalar y);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_REMAINDER_H
