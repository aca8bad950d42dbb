#include "Expand/Conversions.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/FloatTraits.h"
#include "Expand/Bounds.h"
#include "Expand/Floats.h"

#include <cmath>

namespace postfuse {
namespace {

using enum ElementType;

double largestFinite(ElementType type) {
  const FloatTraits &traits = floatTraitsOf(type);
  double step = std::ldexp(1.0, -traits.fractionBits);
  // Without an infinity, NaN takes only the last code of the last exponent.
  return traits.hasInfinity
             ? std::ldexp(2 - step, traits.exponentBias())
             : std::ldexp(2 - 2 * step, traits.exponentBias() + 1);
}

/// Rounds an integer to odd, so that it fits an F32 and still tells a tie of
/// bf16 from a value near one. Larger values drop more bits, but all keep at
/// least two more than a bf16 has.
Scalar roundToOddForBF16(Scalar carrier, ElementType type) {
  constexpr int floatDigits = floatFractionBits + 1;
  constexpr int keptDigits = 10;
  Scalar magnitude = absolute(decodeToFloat(carrier, type));
  Scalar dropped = constantLike(carrier, 0);
  for (int digits = floatDigits; digits < bitWidth(type);
       digits += floatDigits - keptDigits)
    dropped = select(magnitude < std::ldexp(1.0F, digits), dropped,
                     (int64_t{1} << (digits - keptDigits)) - 1);
  return (carrier | ((carrier & dropped) + dropped)) & (dropped ^ -1);
}

/// The F32 next to `wide` on the side of zero, with its last bit set if the two
/// differ. It rounds to any narrower float as `wide` does.
Scalar roundToOdd(Scalar wide) {
  Scalar nearest = resizeFloat(wide, ScalarType::F32);
  Scalar magnitude = absolute(resizeFloat(nearest, ScalarType::F64));
  Scalar bits = asBits(nearest);
  return asFloat(select(absolute(wide) < magnitude, (bits - 1) | 1,
                        select(magnitude < absolute(wide), bits | 1, bits)));
}

/// A float that rounds to the float type `to` as the element itself does. What
/// an F32 cannot hold overflows every narrow type but bf16.
Scalar decodeFor(ElementType to, Scalar carrier, ElementType from) {
  if (to == F64)
    return decodeToDouble(carrier, from);
  if (from == F64 && to != F32)
    return roundToOdd(carrier);
  if (to == BF16 && !isFloat(from) && bitWidth(from) >= 32)
    carrier = roundToOddForBF16(carrier, from);
  return decodeToFloat(carrier, from);
}

/// Whether the conversion rounds to even, or toward zero.
enum class Fraction { Rounded, Dropped };

/// Saturates, and gives 0 for NaN.
Scalar floatToInteger(Scalar x, ElementType to, Fraction fraction) {
  // Unlike an F32, an F64 has a fraction at the limits of 32 bits.
  if (x.type() == ScalarType::F64)
    x = fraction == Fraction::Rounded ? roundEven(x) : roundTowardZero(x);
  auto toCarrier = [&](Scalar value) {
    return floatToInt(fraction == Fraction::Rounded ? roundEven(value) : value,
                      carrierOf(to));
  };
  Bounds bounds = boundsOf(x);
  auto least = static_cast<float>(leastOf(to));
  float pastGreatest = std::ldexp(1.0F, valueWidth(to) - isSignedInteger(to));

  if (!isSignedInteger(to) && bounds.mayBeNaN) {
    x = select(x > 0, x, 0);
  } else {
    if (bounds.mayBeNaN)
      x = select(isNaN(x), 0, x);
    if (bounds.low < least)
      x = maximum(x, least);
  }
  if (bitWidth(to) < 32)
    return toCarrier(bounds.high > static_cast<double>(greatestOf(to))
                         ? minimum(x, greatestOf(to))
                         : x);

  // The upper half of an unsigned type has the bits of negative numbers.
  Scalar asSigned = x;
  if (!isSignedInteger(to) && bounds.high >= pastGreatest / 2)
    asSigned = select(x < pastGreatest / 2, x, x - pastGreatest);
  if (bounds.high < pastGreatest)
    return toCarrier(asSigned);
  // No float is the greatest value, so a clamp would stop short of it.
  return select(x < pastGreatest, toCarrier(asSigned), greatestOf(to));
}

Scalar saturateInteger(Scalar x, ElementType from, ElementType to) {
  x = normalize(x, from);
  if (leastOf(to) > leastOf(from) &&
      boundsOf(x).low < static_cast<double>(leastOf(to)))
    x = maximum(x, leastOf(to));
  if (greatestOf(to) < greatestOf(from)) {
    Scalar limited = boundsOf(x).high < static_cast<double>(greatestOf(to) + 1)
                         ? x
                         : minimum(x, greatestOf(to));
    x = fillsCarrierUnsigned(from) ? select(x < 0, greatestOf(to), limited)
                                   : limited;
  }
  return bitWidth(to) == 64 ? widen(x, from) : resize(x, ScalarType::I32);
}

} // namespace

Scalar carrierConstant(ProgramBuilder &builder, ElementType type,
                       uint64_t bits) {
  Scalar constant = builder.constant(carrierOf(type), bits);
  if (type == Bool)
    return normalize(constant & 0xFF, type);
  return isFloat(constant.type()) ? constant : wrap(constant, type);
}

Scalar toWorkingFloat(Scalar carrier, ElementType type) {
  return type == F64 ? carrier : decodeToFloat(carrier, type);
}

Scalar convert(Scalar carrier, ElementType from, ElementType to) {
  if (from == to)
    return normalize(carrier, from);
  if (isFloat(to))
    return encodeFloat(decodeFor(to, carrier, from), to);
  if (to == Bool)
    return fromCondition(
        !equal(isFloat(from) ? toWorkingFloat(carrier, from) : carrier, 0));
  if (isFloat(from))
    return floatToInteger(toWorkingFloat(carrier, from), to, Fraction::Rounded);
  return saturateInteger(carrier, from, to);
}

Scalar convertSaturating(Scalar carrier, ElementType from, ElementType to) {
  if (!isFloat(to))
    return convert(carrier, from, to);
  double limit = largestFinite(to);
  return encodeFloat(clamp(decodeFor(to, carrier, from), -limit, limit), to);
}

Scalar castElement(Scalar carrier, ElementType from, ElementType to) {
  if (isFloat(to) || from == to)
    return convert(carrier, from, to);
  if (isFloat(from))
    return floatToInteger(toWorkingFloat(carrier, from), to, Fraction::Dropped);
  if (leastOf(to) <= leastOf(from) && greatestOf(to) >= greatestOf(from))
    return convert(carrier, from, to);
  return wrap(
      bitWidth(to) == 64 ? widen(carrier, from) : normalize(carrier, from), to);
}

Scalar bitcastElement(Scalar carrier, ElementType from, ElementType to) {
  if (from == to)
    return normalize(carrier, from);
  if (isFloat(carrierOf(to)))
    return asFloat(carrier);
  return isFloat(carrier.type()) ? asBits(carrier)
                                 : wrap(normalize(carrier, from), to);
}

Scalar wrap(Scalar value, ElementType type) {
  value = resize(value, carrierOf(type));
  int spareBits = bitWidth(value.type()) - valueWidth(type);
  if (spareBits == 0 ||
      boundsOf(value).isWithin(static_cast<double>(leastOf(type)),
                               static_cast<double>(greatestOf(type))))
    return value;
  return isSignedInteger(type) ? (value << spareBits) >> spareBits
                               : value & greatestOf(type);
}

Scalar widen(Scalar carrier, ElementType type) {
  Scalar extended = resize(normalize(carrier, type), ScalarType::I64);
  return type == U32 ? extended & greatestOf(type) : extended;
}

Scalar zeroExtend(Scalar carrier, ElementType type) {
  return isSignedInteger(type) ? carrier & (2 * greatestOf(type) + 1) : carrier;
}

Scalar normalize(Scalar carrier, ElementType type) {
  if (type != Bool || boundsOf(carrier).isWithin(0, 1))
    return carrier;
  return fromCondition(toCondition(carrier));
}

Scalar toCondition(Scalar carrier) { return !equal(carrier, 0); }

Scalar fromCondition(Scalar condition) {
  return select(condition, condition.builder->i32(1), 0);
}

} // namespace postfuse
