#include "Expand/Logarithm.h"

#include "Core/Scalar/Evaluate.h"
#include "Expand/Exponential.h"

#include <numbers>

namespace postfuse {
namespace {

/// x = 2^exponent * significand, with a significand from sqrt(1/2) to sqrt(2).
struct Factored {
  Scalar exponent;
  Scalar significand;
  /// The exponent as an I32, in the place of the exponent field.
  Scalar exponentBits;
};

Factored factorBits(Scalar bits) {
  Scalar offset = bits - floatToBits(std::numbers::sqrt2_v<float> / 2);
  Scalar exponentBits = offset & ~floatFractionMask;
  return {intToFloat(offset >> floatFractionBits), asFloat(bits - exponentBits),
          exponentBits};
}

/// For a positive, finite x.
Factored factor(Scalar x) { return factorBits(normalizedBits(x)); }

/// ln(1 + f) - f. Fitted on sqrt(1/2) <= 1 + f <= sqrt(2) to a relative error
/// of 3.0e-8 in the logarithm.
Scalar logTail(Scalar f) {
  return f * f *
         polynomial(f, {-0.4999999F, 0.33333945F, -0.25001773F, 0.19962235F,
                        -0.16570395F, 0.149165F, -0.14307174F, 0.08737681F});
}

/// ln(2^exponent * (1 + f)), with the small terms added first.
Scalar naturalLogarithm(Scalar exponent, Scalar f) {
  return mulAdd(exponent, ln2High, mulAdd(exponent, ln2Low, logTail(f)) + f);
}

/// `logarithm` where x is positive and finite, and what C gives elsewhere.
Scalar withSpecialCases(Scalar x, Scalar logarithm) {
  Scalar ofNonPositive =
      select(equal(x, 0), constantLike(x, -floatInfinity), floatNaN);
  return select(x > 0, select(x < floatInfinity, logarithm, x), ofNonPositive);
}

/// An unevaluated sum, whose `high` has 12 digits.
struct TwoFloats {
  Scalar high;
  Scalar low;
};

/// log2(x) to about 30 bits, as 2 atanh(s) / ln 2 with s = (m - 1) / (m + 1).
TwoFloats preciseLog2(Scalar x) {
  Factored factored = factor(x);
  Scalar m = factored.significand;
  Scalar inverse = 1 / (m + 1);
  Scalar sHigh = highPart((m - 1) * inverse);
  Scalar divisorHigh = highPart(m + 1);
  Scalar divisorLow = m - (divisorHigh - 1);
  Scalar sLow = ((m - 1) - sHigh * divisorHigh - sHigh * divisorLow) * inverse;
  Scalar s = sHigh + sLow;

  constexpr double slope = 2 * std::numbers::log2e;
  constexpr float slopeHigh = 0x1.714p1F;
  // Fitted on |s| <= 3 - sqrt(8) to a relative error of 8.2e-10 in the result.
  Scalar tail =
      s * s * s * polynomial(s * s, {0.96179825F, 0.5767565F, 0.430903F});
  Scalar leading = sHigh * slopeHigh;
  Scalar rest = mulAdd(sHigh, slope - slopeHigh, sLow * slope) + tail;

  Scalar high = highPart(factored.exponent + (leading + rest));
  return {high, (factored.exponent - high) + leading + rest};
}

/// For x that is not negative.
Scalar powOfMagnitude(Scalar x, Scalar y) {
  // This takes even the neighbours of 1 to 0 or infinity, and leaves 1 alone.
  constexpr float asGoodAsInfinite = 0x1p40F;
  TwoFloats logarithm = preciseLog2(x);
  Scalar finiteY = clamp(y, -asGoodAsInfinite, asGoodAsInfinite);
  Scalar yHigh = highPart(finiteY);
  Scalar power =
      exp2OfSum(yHigh * logarithm.high, mulAdd(finiteY - yHigh, logarithm.high,
                                               finiteY * logarithm.low));

  // For 0, infinity and NaN, only the sign of y * log(x) matters.
  Scalar direction = (x - 1) * y;
  Scalar limit = select(direction < 0, 0, direction * floatInfinity);
  return select((x > 0) & (x < floatInfinity), power, limit);
}

Scalar isInteger(Scalar x) { return equal(roundTowardZero(x), x); }

/// x^y for the constant exponents that a few steps do as well.
std::optional<Scalar> powOfConstant(Scalar x, float y) {
  // Unlike a square root, the power is positive at -0 and at -infinity.
  auto root = [&] {
    return select(equal(x, -floatInfinity), floatInfinity, squareRoot(x + 0));
  };
  if (y == 1)
    return x;
  if (y == 2)
    return x * x;
  if (y == 3)
    return x * x * x;
  if (y == -1)
    return 1 / x;
  if (y == 0.5F)
    return root();
  if (y == -0.5F)
    return 1 / root();
  return std::nullopt;
}

} // namespace

Scalar log(Scalar x) {
  Factored factored = factor(x);
  return withSpecialCases(
      x, naturalLogarithm(factored.exponent, factored.significand - 1));
}

Scalar log2(Scalar x) {
  Factored factored = factor(x);
  Scalar f = factored.significand - 1;
  return withSpecialCases(
      x, mulAdd(logTail(f) + f, std::numbers::log2e, factored.exponent));
}

Scalar log10(Scalar x) {
  // log10(2) in two parts, as for ln 2.
  constexpr float stepHigh = 0x1.344p-2F;
  constexpr double stepLow =
      std::numbers::ln2 * std::numbers::log10e - stepHigh;
  Factored factored = factor(x);
  Scalar f = factored.significand - 1;
  Scalar small =
      mulAdd(logTail(f) + f, std::numbers::log10e, factored.exponent * stepLow);
  return withSpecialCases(x, mulAdd(factored.exponent, stepHigh, small));
}

Scalar log1p(Scalar x) {
  Scalar sum = x + 1;
  Factored factored = factorBits(asBits(sum));
  // What the sum rounded away goes back into the significand.
  Scalar inverseScale =
      asFloat(maximum(floatToBits(1) - factored.exponentBits, 0));
  Scalar f = mulAdd(x - (sum - 1), inverseScale, factored.significand - 1);
  return withSpecialCases(
      sum, withSignOf(x, naturalLogarithm(factored.exponent, f)));
}

Scalar pow(Scalar x, Scalar y) {
  if (std::optional<uint64_t> exponent = y.builder->constantBits(y))
    if (std::optional<Scalar> power = powOfConstant(x, bitsToFloat(*exponent)))
      return *power;

  Scalar power = powOfMagnitude(absolute(x), y);
  Scalar isOdd = isInteger(y) & !isInteger(y * 0.5F);
  power = select(isOdd, withSignOf(x, power), power);
  Scalar isComplex = (x < 0) & (x > -floatInfinity) & !isInteger(y);
  return select(equal(y, 0) | equal(x, 1), 1,
                select(isComplex, floatNaN, power));
}

Scalar cbrt(Scalar x) {
  // A float's bits are nearly its logarithm, so a third of them, with this to
  // restore the bias, is within 3.2%. Each of Newton's steps squares that.
  constexpr int32_t restoredBias = 0x2A5119F2;
  Scalar a = absolute(x);
  Scalar root = asFloat(floatToInt(intToFloat(normalizedBits(a)) * (1.0F / 3)) +
                        restoredBias);
  for (int step = 0; step < 3; ++step)
    root = mulAdd(a / (root * root) - root, 1.0F / 3, root);
  return select((a > 0) & (a < floatInfinity), withSignOf(x, root), x);
}

} // namespace postfuse
