// A program has no branches, so every argument takes the reduction of Payne and
// Hanek: its significand is multiplied, as an integer, by those digits of
// 1 / 2 pi that its exponent puts just after the binary point.

#include "Expand/Trigonometry.h"

#include "Expand/Floats.h"

#include <limits>
#include <numbers>
#include <vector>

namespace postfuse {
namespace {

/// The binary fraction 2^-23 / 2 pi: the turns in the last place of 1.0.
constexpr std::array<uint32_t, 7> turnDigits = {
    0x00000051, 0x7CC1B727, 0x220A94FE, 0x13ABE8FA,
    0x9A6EE06D, 0xB14ACC9E, 0x21C820FF};

/// The 96 digits that follow the first `skipped`, which is below 128.
std::array<Scalar, 3> digitsAfter(Scalar skipped) {
  std::vector<Scalar> words;
  words.reserve(turnDigits.size());
  for (uint32_t word : turnDigits)
    words.push_back(constantLike(skipped, word));
  for (size_t step : {2, 1}) {
    Scalar stays = equal(skipped & (32 * step), 0);
    for (size_t i = 0; i + step < words.size(); ++i)
      words[i] = select(stays, words[i], words[i + step]);
    words.resize(words.size() - step);
  }

  Scalar shift = skipped & 31;
  std::array<Scalar, 3> digits;
  for (size_t i = 0; i < digits.size(); ++i)
    digits[i] =
        (words[i] << shift) |
        shiftRightUnsigned(shiftRightUnsigned(words[i + 1], 1), shift ^ 31);
  return digits;
}

/// A fraction of a turn, in two I32.
struct Turn {
  Scalar high;
  Scalar low;
};

/// For an angle of at least 1.
Turn toFractionOfTurn(Scalar angle) {
  Scalar bits = asBits(angle);
  Scalar significand = significandOf(bits);
  auto [first, second, third] =
      digitsAfter((bits >> floatFractionBits) - floatExponentBias);

  // Wide products are signed. The second word borrows from the first for that,
  // and the third gives up its last digit.
  auto times = [&](Scalar word) {
    return resize(significand, ScalarType::I64) * resize(word, ScalarType::I64);
  };
  Scalar sum = times(second) +
               shiftRightUnsigned(times(shiftRightUnsigned(third, 1)), 31);
  return {significand * (first + shiftRightUnsigned(second, 31)) +
              resize(shiftRightUnsigned(sum, 32), ScalarType::I32),
          resize(sum, ScalarType::I32)};
}

/// `turn.high` is signed here.
Scalar toRadians(Turn turn) {
  constexpr double unit = 2 * std::numbers::pi * 0x1p-32;
  constexpr auto unitHigh = static_cast<float>(unit);
  Scalar high = intToFloat(turn.high);
  Scalar low = mulAdd(intToFloat(shiftRightUnsigned(turn.low, 1)), 0x1p-31F,
                      intToFloat(turn.high - floatToInt(high)));
  return mulAdd(high, unitHigh, mulAdd(high, unit - unitHigh, low * unitHigh));
}

/// A quarter of a turn, in `Turn::high`.
constexpr int32_t quarter = 1 << 30;

/// An angle as whole quarter turns, and the sine and cosine of what is left.
struct ReducedAngle {
  Scalar quadrant;
  Scalar sine;
  Scalar cosine;
};

/// For an angle that is not negative.
ReducedAngle reduceAngle(Scalar angle) {
  Turn turn = toFractionOfTurn(angle);
  Scalar nearestQuarter = (turn.high + quarter / 2) & -quarter;
  // Adding `angle * 0` would be shorter, but some drivers take that for 0.
  Scalar reduced = select(angle <= largestFloat,
                          toRadians({turn.high - nearestQuarter, turn.low}),
                          std::numeric_limits<float>::quiet_NaN());

  Scalar isSmall = angle < 1;
  Scalar r = select(isSmall, angle, reduced);
  // Fitted on |r| <= 1 to relative errors of 3.3e-10 and 1.1e-9.
  return {select(isSmall, 0, nearestQuarter),
          oddPolynomial(
              r, {-0.16666667F, 0.008333354F, -0.00019842385F, 2.726271e-06F}),
          polynomial(r * r, {1, -0.49999997F, 0.041666415F, -0.0013882114F,
                             2.4072478e-05F})};
}

/// sin(angle + quarterTurns * pi / 2), for an angle that is not negative.
Scalar shiftedSine(Scalar angle, int quarterTurns) {
  auto [quadrant, sine, cosine] = reduceAngle(angle);
  quadrant = quadrant + quarterTurns * quarter;
  return flipSign(select(equal(quadrant & quarter, 0), sine, cosine),
                  quadrant & std::numeric_limits<int32_t>::min());
}

} // namespace

Scalar sin(Scalar x) {
  return flipSign(shiftedSine(absolute(x), 0), signBit(x));
}

Scalar cos(Scalar x) { return shiftedSine(absolute(x), 1); }

Scalar tan(Scalar x) {
  auto [quadrant, sine, cosine] = reduceAngle(absolute(x));
  Scalar isEven = equal(quadrant & quarter, 0);
  return flipSign(select(isEven, sine, cosine) / select(isEven, cosine, -sine),
                  signBit(x));
}

} // namespace postfuse
