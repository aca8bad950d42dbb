// What the formulas on F32 share.

#ifndef POSTFUSE_EXPAND_FLOATS_H
#define POSTFUSE_EXPAND_FLOATS_H

#include "Core/ScalarOps.h"

#include <limits>

namespace postfuse {

inline constexpr float floatInfinity = std::numeric_limits<float>::infinity();
inline constexpr float floatNaN = std::numeric_limits<float>::quiet_NaN();
inline constexpr float largestFloat = std::numeric_limits<float>::max();
inline constexpr int floatFractionBits = 23;
inline constexpr int floatExponentBias = 127;
inline constexpr int32_t floatFractionMask = (1 << floatFractionBits) - 1;

/// ln 2 in two parts. The first times any exponent of a float is exact.
inline constexpr float ln2High = 0x1.62E4p-1F;
inline constexpr float ln2Low = 0x1.7F7D1Cp-20F;

/// c[0] + c[1] x + c[2] x^2 + ..., by Horner's rule. fit.py prints the
/// coefficients of every polynomial in this directory.
inline Scalar polynomial(Scalar x, std::initializer_list<float> coefficients) {
  auto coefficient = std::rbegin(coefficients);
  Scalar sum = constantLike(x, *coefficient);
  while (++coefficient != std::rend(coefficients))
    sum = mulAdd(sum, x, *coefficient);
  return sum;
}

/// -|x|, in one step.
inline Scalar negativeAbsolute(Scalar x) {
  return asFloat(asBits(x) | std::numeric_limits<int32_t>::min());
}

/// `magnitude` with the sign of `x`. It must be positive or have that sign.
inline Scalar withSignOf(Scalar x, Scalar magnitude) {
  return asFloat(asBits(magnitude) | signBit(x));
}

/// The float whose exponent field is the low bits of the I32 `field`: a power
/// of two, or 0 for a field of 0, or infinity for 255.
inline Scalar fromExponentField(Scalar field) {
  return asFloat(field << floatFractionBits);
}

/// The integer n that is nearest to a product, in the forms that an exponential
/// needs.
struct NearestInteger {
  /// -n, as a float.
  Scalar negated;
  /// An I32 whose low 22 bits are n plus a bias.
  Scalar biased;
};

/// Rounds a * b, which is small, by adding a float whose last place is 1.
inline NearestInteger nearestInteger(Scalar a, ScalarOrNumber b,
                                     int bias = floatExponentBias) {
  float rounder = 0x1.8p23F + static_cast<float>(bias);
  Scalar sum = mulAdd(a, b, rounder);
  return {rounder - sum, asBits(sum)};
}

} // namespace postfuse

#endif // POSTFUSE_EXPAND_FLOATS_H
