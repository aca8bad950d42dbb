#ifndef POSTFUSE_EXPAND_TRIGONOMETRY_H
#define POSTFUSE_EXPAND_TRIGONOMETRY_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

// Of an F32 in radians. The error is as small for the largest float as for 1.

Scalar sin(Scalar x);
Scalar cos(Scalar x);
Scalar tan(Scalar x);

// Their inverses, with the special cases of C.

Scalar asin(Scalar x);
Scalar acos(Scalar x);
Scalar atan(Scalar x);
Scalar atan2(Scalar y, Scalar x);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_TRIGONOMETRY_H
