// Hyperbolic functions of an F32; tanh is among the activations.
// docs/numerics.md gives their errors.

#ifndef POSTFUSE_EXPAND_HYPERBOLIC_H
#define POSTFUSE_EXPAND_HYPERBOLIC_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

Scalar sinh(Scalar x);
Scalar cosh(Scalar x);

Scalar asinh(Scalar x);
Scalar acosh(Scalar x);
Scalar atanh(Scalar x);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_HYPERBOLIC_H
