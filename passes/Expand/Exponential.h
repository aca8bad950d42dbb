// Exponentials of an F32. docs/numerics.md gives their errors.

#ifndef POSTFUSE_EXPAND_EXPONENTIAL_H
#define POSTFUSE_EXPAND_EXPONENTIAL_H

#include "Expand/Floats.h"

namespace postfuse {

Scalar exp(Scalar x);
Scalar exp2(Scalar x);
Scalar expm1(Scalar x);

/// e^(high + low), where `low` is a small correction. The sum is within 110 of
/// zero.
Scalar expOfSum(Scalar high, Scalar low);
/// 2^(high + low), for a sum of any size.
Scalar exp2OfSum(Scalar high, Scalar low);

/// e^x for x up to 60, in fewer steps. It is exactly 0 below -110.2.
Scalar expOfModerate(Scalar x);

/// e^x for x up to 0, in still fewer. It is 0 below -87.7, where a subnormal
/// would cost some processors over a hundred cycles in each later step.
Scalar expOfNegative(Scalar x);

/// e^x as `scale * (1 + excess)`, with a power of two for `scale`.
struct SplitExponential {
  Scalar scale;
  Scalar excess;
};

/// Splits e^x * 2^exponent, which must be about a normal float.
SplitExponential splitExponential(Scalar x, int exponent = 0);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_EXPONENTIAL_H
