// Logarithms and powers of an F32. docs/numerics.md gives their errors.

#ifndef POSTFUSE_EXPAND_LOGARITHM_H
#define POSTFUSE_EXPAND_LOGARITHM_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

Scalar log(Scalar x);
Scalar log2(Scalar x);
Scalar log10(Scalar x);
Scalar log1p(Scalar x);

/// x^y, with the special cases of C's `powf`.
Scalar pow(Scalar x, Scalar y);
Scalar cbrt(Scalar x);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_LOGARITHM_H
