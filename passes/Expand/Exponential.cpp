#include "Expand/Exponential.h"

#include <numbers>

namespace postfuse {
namespace {

/// x = n ln 2 + remainder, with a remainder of at most ln 2 / 2.
struct Reduced {
  Scalar biased;
  Scalar remainder;
};

Reduced reduce(Scalar x, int bias) {
  NearestInteger n = nearestInteger(x, std::numbers::log2e, bias);
  return {n.biased, mulAdd(n.negated, ln2Low, mulAdd(n.negated, ln2High, x))};
}

/// (e^r - 1 - r) / r^2, times the power of two `factor`. Fitted on
/// |r| <= ln 2 / 2 to a relative error of 1.4e-8 in e^r - 1.
Scalar expTail(Scalar r, float factor = 1) {
  return polynomial(r, {0.49999997F * factor, 0.16666546F * factor,
                        0.041667443F * factor, 0.008366251F * factor,
                        0.0013869939F * factor});
}

Scalar expNearZero(Scalar r, float factor = 1) {
  return mulAdd(mulAdd(expTail(r, factor), r, factor), r, factor);
}

/// Fitted on |r| <= 1/2 to a relative error of 3.0e-9.
Scalar exp2NearZero(Scalar r) {
  return polynomial(r, {1, 0.6931472F, 0.24022648F, 0.0555036F, 0.009618506F,
                        0.0013390806F, 0.00015326463F});
}

/// Beyond this, 2^x is 0 or infinite, with room to spare.
constexpr float exp2Limit = 160;
/// Here the scale itself is 0. So the -inf of a mask gives 0 without an
/// underflow, which costs some processors over a hundred cycles.
constexpr float exp2Underflow = -doubleBias;
/// The same two for e^x.
constexpr float expUnderflow = -176;
constexpr float expOverflow = 89;

} // namespace

Scalar exp(Scalar x) {
  Reduced reduced = reduce(clamp(x, expUnderflow, expOverflow), doubleBias);
  return scaleInTwoSteps(expNearZero(reduced.remainder), reduced.biased);
}

Scalar exp2(Scalar x) {
  x = clamp(x, exp2Underflow, exp2Limit);
  NearestInteger n = nearestInteger(x, 1, doubleBias);
  return scaleInTwoSteps(exp2NearZero(x + n.negated), n.biased);
}

Scalar expOfSum(Scalar high, Scalar low) {
  NearestInteger n =
      nearestInteger(high + low, std::numbers::log2e, doubleBias);
  Scalar rest =
      mulAdd(n.negated, ln2High, high) + mulAdd(n.negated, ln2Low, low);
  return scaleInTwoSteps(expNearZero(rest), n.biased);
}

Scalar exp2OfSum(Scalar high, Scalar low) {
  NearestInteger n =
      nearestInteger(clamp(high + low, -exp2Limit, exp2Limit), 1, doubleBias);
  // Only the rest of a sum that was clamped is large.
  Scalar rest = clamp((high + n.negated) + low, -1, 1);
  return scaleInTwoSteps(exp2NearZero(rest), n.biased);
}

Scalar expm1(Scalar x) {
  constexpr float roundsToMinusOne = -18;
  // Half of the result is computed, since 2^128 is no float.
  auto [half, excess] =
      splitExponential(clamp(x, roundsToMinusOne, expOverflow), -1);
  Scalar result = mulAdd(half, excess, half - 0.5F) * 2;
  // Halving would cost a subnormal its last bit, and a zero its sign.
  return select(absolute(x) < 0x1p-25F, x, result);
}

Scalar expOfModerate(Scalar x) {
  // Moving 2^32 from the polynomial into the scale keeps the scale normal for
  // every subnormal result. At the clamp its exponent field is 0.
  constexpr float scaleVanishes = -110.2F;
  Reduced reduced = reduce(maximum(x, scaleVanishes), floatExponentBias + 32);
  return expNearZero(reduced.remainder, 0x1p-32F) *
         fromExponentField(reduced.biased);
}

Scalar expOfNegative(Scalar x) {
  constexpr float scaleVanishes = -88;
  Reduced reduced = reduce(maximum(x, scaleVanishes), floatExponentBias);
  return expNearZero(reduced.remainder) * fromExponentField(reduced.biased);
}

SplitExponential splitExponential(Scalar x, int exponent) {
  auto [biased, r] = reduce(x, floatExponentBias + exponent);
  return {fromExponentField(biased), mulAdd(expTail(r), r * r, r)};
}

} // namespace postfuse
