#include "Expand/Hyperbolic.h"

#include "Expand/Exponential.h"
#include "Expand/Logarithm.h"

#include <numbers>

namespace postfuse {
namespace {

/// (e^a + sign * e^-a) / 2, for a that is not negative.
Scalar meanOfExponentials(Scalar a, float sign) {
  // The mean is finite for a little longer than e^a is, and an eighth of e^a
  // for longer still.
  constexpr float meanOverflows = 90;
  auto [scale, excess] = splitExponential(minimum(a, meanOverflows), -3);
  Scalar eighth = mulAdd(scale, excess, scale);
  return mulAdd(eighth, 4, (sign / 16) / eighth);
}

/// ln(1 + excess), where 1 + excess is a + sqrt(a^2 + 1) or a + sqrt(a^2 - 1).
/// The square overflows for large a, so ln(a) + ln(2) serves there.
Scalar area(Scalar a, Scalar excess) {
  constexpr float oneVanishes = 0x1p32F;
  Scalar isLarge = a > oneVanishes;
  return log1p(select(isLarge, a, excess)) +
         select(isLarge, constantLike(a, std::numbers::ln2), 0);
}

} // namespace

Scalar sinh(Scalar x) {
  // The exponentials cancel for small a, so a polynomial serves up to here. It
  // is fitted to a relative error of 2.9e-9.
  constexpr float crossover = 1.5F;
  Scalar a = absolute(x);
  Scalar ofSmall = oddPolynomial(
      a, {0.16666663F, 0.008333516F, 0.00019815772F, 2.8934405e-06F});
  return withSignOf(x,
                    select(a < crossover, ofSmall, meanOfExponentials(a, -1)));
}

Scalar cosh(Scalar x) { return meanOfExponentials(absolute(x), 1); }

Scalar asinh(Scalar x) {
  // sqrt(a^2 + 1) - 1, in a form that does not cancel.
  Scalar a = absolute(x);
  Scalar rootExcess = a * a / (squareRoot(mulAdd(a, a, 1)) + 1);
  return withSignOf(x, area(a, a + rootExcess));
}

Scalar acosh(Scalar x) {
  // The root must give NaN below -1 as well.
  Scalar t = maximum(x, 0) - 1;
  return area(x, t + squareRoot(mulAdd(t, t, t + t)));
}

Scalar atanh(Scalar x) {
  Scalar a = absolute(x);
  return withSignOf(x, log1p((a + a) / (1 - a)) * 0.5F);
}

} // namespace postfuse
