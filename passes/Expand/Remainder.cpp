// With integer significands, x = n 2^(e + gap) and y = m 2^e, so the remainder
// is (n 2^gap mod m) 2^e. Long division would take a step for every few digits
// of a gap of up to 276. Here 2^gap mod m is found by squaring.

#include "Expand/Remainder.h"

#include "Expand/Floats.h"

namespace postfuse {
namespace {

/// Arithmetic modulo an I32 m of 24 digits. Each result is congruent to the
/// true one and small: a float estimates the quotient, and the difference is
/// taken in integers, where all that wraps cancels.
class Modulus {
public:
  explicit Modulus(Scalar m) : m(m), inverse(1 / intToFloat(m)) {}

  /// Gives at most about m / 2 in magnitude.
  Scalar reduce(Scalar a) const { return reduce(a, intToFloat(a)); }

  /// The same for 2^exponent, up to 2^34.
  Scalar powerOfTwo(Scalar exponent) const {
    return reduce(select(exponent < 32, 1 << exponent, 0),
                  fromExponentField(exponent + floatExponentBias));
  }

  /// Of at most c m and d m in magnitude, gives at most (9 c d + 1) m, even if
  /// `inverse` is off by 2.5 ULP. An I32 holds 128 m, which is enough for two
  /// squarings between reductions.
  Scalar multiply(Scalar a, Scalar b) const {
    return a * b - floatToInt(intToFloat(a) * intToFloat(b) * inverse) * m;
  }

private:
  Scalar reduce(Scalar lowBits, Scalar estimate) const {
    return lowBits - floatToInt(roundEven(estimate * inverse)) * m;
  }

  Scalar m;
  Scalar inverse;
};

} // namespace

Scalar fmod(Scalar x, Scalar y) {
  Scalar dividend = absolute(x);
  Scalar divisor = absolute(y);
  Scalar dividendBits = normalizedBits(dividend);
  Scalar divisorBits = normalizedBits(divisor);
  Scalar field = divisorBits >> floatFractionBits;
  Scalar gap = (dividendBits >> floatFractionBits) - field;
  Scalar m = significandOf(divisorBits);

  // n 2^gap = (n << gap % 8) (2^(gap / 8))^8
  Modulus modulus(m);
  auto square = [&](Scalar a) { return modulus.multiply(a, a); };
  Scalar power =
      square(modulus.reduce(square(square(modulus.powerOfTwo(gap >> 3)))));
  Scalar shifted = modulus.reduce(significandOf(dividendBits) << (gap & 7));
  Scalar rest = modulus.reduce(modulus.multiply(shifted, power));
  rest = rest + (m & (rest >> 31));

  Scalar remainder = scaleInTwoSteps(
      intToFloat(rest), field + (floatExponentBias - floatFractionBits));
  return select((dividend < floatInfinity) & (divisor > 0),
                select(dividend < divisor, x, withSignOf(x, remainder)),
                floatNaN);
}

} // namespace postfuse
