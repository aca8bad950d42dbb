#include "Expand/Floats.h"
#include "Expand/Trigonometry.h"

#include <numbers>

namespace postfuse {
namespace {

constexpr double pi = std::numbers::pi;

/// angle - x, with the digits of `angle` that a float lacks.
Scalar subtractFrom(double angle, Scalar x) {
  auto high = static_cast<float>(angle);
  return high - (x - (angle - high));
}

/// The arc tangent of y / x, which are not negative, given the lesser of them
/// divided by the greater.
Scalar angleInFirstQuadrant(Scalar y, ScalarOrNumber x, Scalar ratio) {
  // Fitted on 0 <= ratio <= 1 to a relative error of 1.7e-8.
  Scalar angle = oddPolynomial(ratio, {-0.33333153F, 0.19993769F, -0.14211024F,
                                       0.10665893F, -0.075519934F, 0.043209426F,
                                       -0.01636652F, 0.0029203598F});
  return select(y > x, subtractFrom(pi / 2, angle), angle);
}

/// An angle up to pi / 6: asin(|x|) if that is small, and else acos(|x|) / 2.
struct ReducedArc {
  Scalar isSmall;
  Scalar angle;
};

ReducedArc reduceArc(Scalar x) {
  Scalar a = absolute(x);
  Scalar isSmall = a < 0.5F;
  Scalar sine = select(isSmall, a, squareRoot(mulAdd(a, -0.5F, 0.5F)));
  // Fitted on 0 <= sine <= 1/2 to a relative error of 4.9e-9.
  return {isSmall, oddPolynomial(sine, {0.16666752F, 0.074953094F, 0.04546915F,
                                        0.024184778F, 0.042158306F})};
}

} // namespace

Scalar asin(Scalar x) {
  auto [isSmall, angle] = reduceArc(x);
  return withSignOf(
      x, select(isSmall, angle, subtractFrom(pi / 2, angle + angle)));
}

Scalar acos(Scalar x) {
  auto [isSmall, angle] = reduceArc(x);
  Scalar twice = angle + angle;
  return select(isSmall, subtractFrom(pi / 2, withSignOf(x, angle)),
                select(x < 0, subtractFrom(pi, twice), twice));
}

Scalar atan(Scalar x) {
  Scalar a = absolute(x);
  return withSignOf(x, angleInFirstQuadrant(a, 1, minimum(a, 1 / a)));
}

Scalar atan2(Scalar y, Scalar x) {
  Scalar rise = absolute(y);
  Scalar run = absolute(x);
  // Two zeros lie on the axis, and two infinities on the diagonal.
  Scalar ofEqual = select(equal(rise, 0), rise, 1);
  Scalar ratio = select(equal(rise, run), ofEqual,
                        minimum(rise, run) / maximum(rise, run));
  Scalar angle = angleInFirstQuadrant(rise, run, ratio);
  return withSignOf(y, select(asBits(x) < 0, subtractFrom(pi, angle), angle));
}

} // namespace postfuse
