#ifndef POSTFUSE_EXPAND_TRIGONOMETRY_H
#define POSTFUSE_EXPAND_TRIGONOMETRY_H

#include "Core/ProgramBuilder.h"

namespace postfuse {

// Of an F32 in radians. The error is as small for the largest float as for 1.

Scalar sin(Scalar x);
Scalar cos(Scalar x);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_TRIGONOMETRY_H
