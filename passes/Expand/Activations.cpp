#include "Expand/Activations.h"

#include "Expand/Exponential.h"
#include "Expand/Logarithm.h"

#include <cmath>
#include <numbers>

namespace postfuse {
namespace {

/// Beyond this, e^-x vanishes beside 1.
constexpr float saturation = 20;

/// Whether x * factor needs no rounding: a whole number times a power of two
/// that takes nothing but 0 out of the normal range.
bool isExactProduct(Scalar x, float factor) {
  int exponent = 0;
  return match<1>(x, Primitive::IntToFloat) &&
         std::abs(std::frexp(factor, &exponent)) == 0.5F &&
         std::abs(exponent) < 64;
}

/// x * gate, where the gate closes as slope * x falls. The limit on that side
/// is 0, so x is kept finite there.
Scalar gated(Scalar x, float slope, Scalar gate) {
  if (slope > 0)
    x = maximum(x, -largestFloat);
  if (slope < 0)
    x = minimum(x, largestFloat);
  return x * gate;
}

/// max(x, 0) in one step, for a sum whose other term carries a NaN.
Scalar positivePart(Scalar x) { return asFloat(maximum(asBits(x), 0)); }

/// e^x - 1 for x that is not positive.
Scalar expm1OfNegative(Scalar x) {
  auto [scale, excess] = splitExponential(maximum(x, -saturation));
  return mulAdd(scale, excess, scale - 1);
}

} // namespace

Scalar linear(Scalar x, float alpha, float beta) {
  return isExactProduct(x, alpha) ? mulAdd(x, alpha, beta) : x * alpha + beta;
}

Scalar relu(Scalar x, float alpha) {
  return alpha == 0 ? maximum(x, 0) : select(x > 0, x, x * alpha);
}

Scalar hardSigmoid(Scalar x, float alpha, float beta) {
  // A constant function has its limit too, but 0 * infinity would be NaN.
  if (alpha == 0)
    x = clamp(x, -1, 1);
  return clamp(linear(x, alpha, beta), 0, 1);
}

Scalar hardSwish(Scalar x, float alpha, float beta) {
  if (alpha == 0 && beta <= 0) // The gate never opens.
    x = clamp(x, -1, 1);
  return gated(x, alpha, hardSigmoid(x, alpha, beta));
}

Scalar roundAway(Scalar x) {
  // Adding a full half would carry the float just below it up to 1.
  constexpr float almostHalf = 0x1.FFFFFEp-2F;
  return roundTowardZero(x + withSignOf(x, constantLike(x, almostHalf)));
}

Scalar scaledPower(Scalar x, float alpha, float beta) {
  // In C, even NaN to the power 0 is 1.
  if (beta == 0)
    return select(isNaN(x), x, alpha);
  return pow(x, constantLike(x, beta)) * alpha;
}

Scalar elu(Scalar x, float alpha) {
  return select(x > 0, x, expm1OfNegative(x) * alpha);
}

Scalar tanh(Scalar x) {
  // 1 - 2 / (e^2a + 1) cancels for small a, so a polynomial serves up to here.
  // It is fitted to a relative error of 1.1e-9.
  constexpr float crossover = 0.9F;
  Scalar a = minimum(absolute(x), saturation);
  Scalar square = a * a;
  Scalar tail = polynomial(square, {-0.33333322F, 0.13332981F, -0.053929474F,
                                    0.021664094F, -0.008265465F, 0.0025834409F,
                                    -0.00045571788F});
  Scalar ofSmall = mulAdd(tail * square, a, a);

  auto [scale, excess] = splitExponential(a + a);
  Scalar ofLarge = 1 - 2 / mulAdd(scale, excess, scale + 1);
  return withSignOf(x, select(a < crossover, ofSmall, ofLarge));
}

Scalar erf(Scalar x) {
  // erf(a) = 1 - e^(a P(a) - a), fitted up to where it rounds to 1, to a
  // relative error of 4.3e-9.
  constexpr float roundsToOne = 4;
  Scalar a = minimum(absolute(x), roundsToOne);
  Scalar p = polynomial(a, {-0.12837917F, -0.63661957F, -0.102776304F,
                            0.019147823F, 0.0001695033F, -0.0016756733F,
                            0.0006373599F, -0.000118859665F, 9.3876815e-06F});
  auto [scale, excess] = splitExponential(mulAdd(a, p, -a));
  return withSignOf(x, absolute(mulAdd(scale, excess, scale - 1)));
}

Scalar erfc(Scalar x) {
  // erfc(a) = e^-a^2 P(a / (a + 2)) / (1 + 2 a), fitted up to where it rounds
  // to 0, to a relative error of 1.0e-8.
  constexpr float roundsToZero = 10.25F;
  Scalar a = minimum(absolute(x), roundsToZero);
  Scalar p = polynomial(a / (a + 2),
                        {1, 1.7432398F, -3.2836828F, 1.6690392F, 0.5559439F,
                         -0.49612874F, 0.05077068F, -0.6422215F, 0.83008087F,
                         -0.327547F, 0.02881797F});
  // The exponential would magnify the rounding of a^2 a hundredfold.
  Scalar high = highPart(a);
  Scalar tail =
      expOfSum(high * -high, (high - a) * (high + a)) * (p / mulAdd(a, 2, 1));
  return select(x < 0, 2 - tail, tail);
}

Scalar logistic(Scalar x) {
  Scalar e = expOfModerate(minimum(x, saturation));
  return e / (e + 1);
}

Scalar swish(Scalar x, float alpha) {
  return alpha == 0 ? x * 0.5F : gated(x, alpha, logistic(x * alpha));
}

Scalar softRelu(Scalar x, float alpha) {
  // ln(1 + e^z) = max(z, 0) + ln(1 + e^-|z|). The last is fitted on
  // 0 <= e <= 1 to a relative error of 5.3e-9.
  Scalar e = expOfModerate(negativeAbsolute(x * alpha));
  Scalar tail = polynomial(e, {-0.4999993F, 0.33330464F, -0.24958019F,
                               0.19692102F, -0.1534488F, 0.10661128F,
                               -0.05745723F, 0.020086242F, -0.0032904686F});
  Scalar asymptote = alpha < 0 ? minimum(x, 0) : positivePart(x);
  return asymptote + mulAdd(tail * e, e, e) / alpha;
}

Scalar mish(Scalar x) {
  // tanh(ln(1 + e)) = w / (w + 2), with w = e^2 + 2 e.
  Scalar e = expOfModerate(minimum(x, saturation));
  Scalar w = mulAdd(e, e, e + e);
  return gated(x, 1, w / (w + 2));
}

Scalar geluErf(Scalar x) {
  // x Phi(x) = max(x, 0) + t Phi(t), with t = -|x|. The eighth root of Phi is
  // smooth enough for a short polynomial, so no exponential and no division is
  // needed. The fit has a zero at the end of its interval, -8 <= t <= 0, and an
  // error in Phi of 3.5e-8 * sqrt(max(Phi(t), Phi(-3))).
  constexpr float end = -8;
  Scalar t = maximum(negativeAbsolute(x), end);
  Scalar phi = (t - end) *
               polynomial(t, {0.114625506F, -0.0028959499F, -0.003628804F,
                              0.00053790107F, 0.000121018114F, -1.9347877e-05F,
                              -5.1083566e-06F, -2.9794037e-07F});
  for (int power = 1; power < 8; power *= 2)
    phi = phi * phi;
  return mulAdd(t, phi, positivePart(x));
}

Scalar geluTanh(Scalar x) {
  // x (1 + tanh u) / 2 = x / (1 + 2^z), with z = -2 u / ln 2 = x * slope.
  constexpr double linearTerm =
      -2 * std::numbers::log2e * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double cubicTerm = 0.044715 * linearTerm;
  // Here z rounds to 128, whose exponent field is that of infinity.
  constexpr float powerOverflows = -10.06F;
  constexpr float powerVanishes = 6;
  x = maximum(x, powerOverflows);
  Scalar bounded = minimum(x, powerVanishes);
  Scalar slope = mulAdd(bounded * bounded, cubicTerm, linearTerm);
  NearestInteger n = nearestInteger(bounded, slope);
  // 2^r, fitted on |r| <= 1/2 to a relative error of 9.3e-8.
  Scalar power = polynomial(
      mulAdd(bounded, slope, n.negated),
      {1, 0.693147F, 0.24022247F, 0.055507112F, 0.009671294F, 0.0013269407F});
  return x / mulAdd(power, fromExponentField(n.biased), 1);
}

} // namespace postfuse
