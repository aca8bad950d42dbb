#include "Expand/FusedMulAdd.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/FloatTraits.h"
#include "Expand/Floats.h"
#include "Expand/Integers.h"

namespace postfuse {
namespace {

/// Arithmetic on the parts of one float type.
class SoftFloat {
public:
  /// The exponent is biased as a float's is, for a significand that is an I64.
  struct Parts {
    Scalar isNegative;
    Scalar significand;
    Scalar exponent;
  };

  explicit SoftFloat(ElementType type)
      : traits(floatTraitsOf(type)),
        signMask(int64_t{1} << (bitWidth(type) - 1)) {}

  Parts unpack(Scalar carrier) const {
    Scalar bits = resize(isFloat(carrier.type()) ? asBits(carrier) : carrier,
                         ScalarType::I64);
    Scalar magnitude = bits & (signMask - 1);
    Scalar exponent = maximum(magnitude >> traits.fractionBits, 1);
    return {!equal(bits & signMask, 0), magnitude - startOfBinade(exponent),
            exponent};
  }

  Parts multiply(const Parts &a, const Parts &b) const {
    return {a.isNegative ^ b.isNegative, a.significand * b.significand,
            a.exponent + b.exponent -
                (traits.exponentBias() + traits.fractionBits)};
  }

  /// Exact, but for a last bit that stands for all that did not fit.
  static Parts add(Parts a, Parts b) {
    a = normalize(a, leadingPlace);
    b = normalize(b, leadingPlace);
    Scalar exponent = maximum(a.exponent, b.exponent);
    Scalar first = alignAndSign(a, exponent);
    Scalar sum = first + alignAndSign(b, exponent);
    return {sum < 0, absolute(sum), exponent};
  }

  /// Rounds to even, and gives a carrier. `parts` must not be zero.
  Scalar pack(Parts parts) const {
    parts = normalize(parts, leadingPlace + 1);
    Scalar exponent =
        maximum(parts.exponent + (leadingPlace + 1 - traits.fractionBits), 1);
    Scalar rounded =
        integer::shiftRight(parts.significand, ElementType::S64,
                            {exponent - parts.exponent, ElementType::S64},
                            integer::Rounding::HalfEven);
    int64_t overflow =
        signMask - (traits.hasInfinity ? 1 << traits.fractionBits : 1);
    Scalar magnitude = minimum(startOfBinade(exponent) + rounded, overflow);
    Scalar bits =
        resize(select(parts.isNegative, magnitude | signMask, magnitude),
               ScalarType::I32);
    return traits.type == ElementType::F32 ? asFloat(bits) : bits;
  }

private:
  /// The place of a term's leading one. It leaves room for a carry, a sign, and
  /// a shift that rounds any sum to zero.
  static constexpr int leadingPlace = 60;

  /// The bits of the float with this exponent and a significand of 0.
  Scalar startOfBinade(Scalar exponent) const {
    return (exponent - 1) << traits.fractionBits;
  }

  static Parts normalize(const Parts &parts, int place) {
    Scalar amount = integer::leadingZeros(parts.significand, ElementType::S64) -
                    (63 - place);
    return {parts.isNegative, parts.significand << amount,
            parts.exponent - amount};
  }

  static Scalar alignAndSign(const Parts &parts, Scalar exponent) {
    Scalar amount = minimum(exponent - parts.exponent, 63);
    Scalar kept = parts.significand >> amount;
    kept = select(equal(kept << amount, parts.significand), kept, kept | 1);
    return select(parts.isNegative, -kept, kept);
  }

  FloatTraits traits;
  int64_t signMask;
};

} // namespace

Scalar emulateFusedMulAdd(Scalar a, Scalar b, Scalar c, ElementType type) {
  SoftFloat soft(type);
  SoftFloat::Parts first = soft.unpack(a);
  SoftFloat::Parts product = soft.multiply(first, soft.unpack(b));
  SoftFloat::Parts sum = SoftFloat::add(product, soft.unpack(c));

  // Rounding twice does no harm where the product or the sum is zero, or where
  // a factor is not finite.
  auto value = [&](Scalar carrier) { return decodeToFloat(carrier, type); };
  auto isFinite = [&](Scalar carrier) {
    return absolute(value(carrier)) <= largestFloat;
  };
  Scalar twice = encodeFloat(value(a) * value(b) + value(c), type);
  Scalar vanishes = equal(product.significand, 0) | equal(sum.significand, 0);
  Scalar result =
      select(isFinite(c), select(vanishes, twice, soft.pack(sum)), c);
  return select(isFinite(a) & isFinite(b), result, twice);
}

} // namespace postfuse
