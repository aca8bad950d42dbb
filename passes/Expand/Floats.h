// What the formulas on F32 share.

#ifndef POSTFUSE_EXPAND_FLOATS_H
#define POSTFUSE_EXPAND_FLOATS_H

#include "Core/Scalar/ScalarOps.h"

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

/// x + c[0] x^3 + c[1] x^5 + ...
inline Scalar oddPolynomial(Scalar x,
                            std::initializer_list<float> coefficients) {
  Scalar square = x * x;
  return mulAdd(polynomial(square, coefficients), square * x, x);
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

/// The bias for `scaleInTwoSteps`.
inline constexpr int doubleBias = 2 * floatExponentBias;

/// x * 2^n. Each half of n makes a normal float even where 2^n is none, so the
/// result overflows and underflows as it should.
inline Scalar scaleInTwoSteps(Scalar x, Scalar doublyBiased) {
  Scalar half = doublyBiased >> 1;
  return x * fromExponentField(half) * fromExponentField(doublyBiased - half);
}

/// The bits of a positive x. A subnormal gets all its digits, and an exponent
/// field below 1.
inline Scalar normalizedBits(Scalar x) {
  Scalar normalized = asBits(x * 0x1p23F) - (23 << floatFractionBits);
  return select(x < std::numeric_limits<float>::min(), normalized, asBits(x));
}

/// The 24 digits of the normal float with these `bits`, as an I32.
inline Scalar significandOf(Scalar bits) {
  return (bits & floatFractionMask) | (floatFractionMask + 1);
}

/// The first 12 of a float's 24 digits. Two such parts have an exact product,
/// so a sum of two floats can be carried along without a fused multiply-add.
inline Scalar highPart(Scalar x) { return asFloat(asBits(x) & -(1 << 12)); }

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
