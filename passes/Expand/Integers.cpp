#include "Expand/Integers.h"

#include "Core/Scalar/Evaluate.h"
#include "Expand/Bounds.h"
#include "Expand/Floats.h"

#include <cmath>

namespace postfuse::integer {
namespace {

using enum ScalarType;

/// Maps a carrier to a signed integer in the same order, and back.
Scalar signedOrder(Scalar x, ElementType type) {
  return fillsCarrierUnsigned(type) ? x ^ (greatestOf(type) / 2 + 1) : x;
}

/// Reads the count off the exponent of a float. Clearing each bit that follows
/// a set bit keeps the conversion from rounding up to the next power of two.
Scalar leadingZerosOfI32(Scalar x) {
  Scalar sparse = x & (shiftRightUnsigned(x, 1) ^ -1);
  Scalar signAndExponent =
      shiftRightUnsigned(asBits(intToFloat(sparse)), floatFractionBits);
  return clamp(floatExponentBias + 31 - signAndExponent, 0, 32);
}

/// An I32 from 0 to `limit`.
Scalar clampAmount(TypedScalar amount, int limit) {
  return clamp(convert(amount.carrier, amount.type, ElementType::S32), 0,
               limit);
}

Scalar amountFor(ElementType type, TypedScalar amount) {
  return resize(clampAmount(amount, valueWidth(type) - 1), carrierOf(type));
}

/// x / 2^amount, for a valid amount. Nothing is added to x, so nothing
/// overflows.
Scalar divideByPowerOfTwo(Scalar x, bool isSigned, Scalar amount,
                          Rounding rounding) {
  auto shift = [&](Scalar value, ScalarOrNumber by) {
    return isSigned ? value >> by : shiftRightUnsigned(value, by);
  };
  Scalar floor = shift(x, amount);
  Bounds amounts = boundsOf(amount);
  if (rounding == Rounding::Floor || amounts.high == 0)
    return floor;
  if (rounding == Rounding::HalfAway && (!isSigned || boundsOf(x).low >= 0))
    rounding = Rounding::HalfUp;
  if (rounding == Rounding::HalfUp && amounts.low > 0)
    return shift(x, amount - 1) - floor;

  int signPosition = bitWidth(x.type()) - 1;
  Scalar fractionMask = (1 << amount) - 1;
  // The greatest fraction that is rounded down.
  Scalar threshold = fractionMask >> 1;
  if (rounding == Rounding::HalfAway)
    threshold = threshold + shiftRightUnsigned(x, signPosition);
  if (rounding == Rounding::HalfEven)
    threshold = (threshold + 1) - (floor & 1);
  return floor +
         shiftRightUnsigned(threshold - (x & fractionMask), signPosition);
}

constexpr int greatestFixedPointShift = 62;
/// The fraction bits of a multiplier.
constexpr int multiplierDigits = 31;

Scalar wideProduct(Scalar a, Scalar b) {
  return resize(a, I64) * resize(b, I64);
}

/// The low half of `product / 2^shift`, rounded half up. The product has room
/// for the half that is added.
Scalar narrowHalfUp(Scalar product, Scalar shift) {
  Scalar amount = resize(shift, I64);
  Scalar sum = product + shiftRightUnsigned(1 << amount, 1);
  // The unsigned shift is cheaper, and may differ only in the high half.
  bool signIsDropped = boundsOf(shift).high <= 32;
  return resize(signIsDropped ? shiftRightUnsigned(sum, amount) : sum >> amount,
                I32);
}

} // namespace

Scalar less(Scalar a, Scalar b, ElementType type) {
  return signedOrder(a, type) < signedOrder(b, type);
}

Scalar lesser(Scalar a, Scalar b, ElementType type) {
  return signedOrder(minimum(signedOrder(a, type), signedOrder(b, type)), type);
}

Scalar greater(Scalar a, Scalar b, ElementType type) {
  return signedOrder(maximum(signedOrder(a, type), signedOrder(b, type)), type);
}

Scalar divide(Scalar a, Scalar b, ElementType type) {
  Scalar quotient = fillsCarrierUnsigned(type)
                        ? a.builder->apply(Primitive::DivUnsigned, I64,
                                           {widen(a, type), widen(b, type)})
                        : a / b;
  if (type == ElementType::S32 || type == ElementType::S64)
    quotient = select(equal(b, -1), -a, quotient);
  return select(equal(b, 0), 0, wrap(quotient, type));
}

Scalar remainder(Scalar a, Scalar b, ElementType type) {
  return wrap(a - divide(a, b, type) * b, type);
}

Scalar leadingZeros(Scalar x, ElementType type) {
  if (x.type() == I32)
    return leadingZerosOfI32(zeroExtend(x, type)) - (32 - valueWidth(type));
  Scalar high = resize(shiftRightUnsigned(x, 32), I32);
  Scalar isShort = equal(high, 0);
  Scalar count = leadingZerosOfI32(select(isShort, resize(x, I32), high));
  return resize(select(isShort, count + 32, count), I64);
}

std::optional<Scalar> clipLikeFloat(Scalar x, ElementType type, float low,
                                    float high) {
  // The conversions are monotonic, and exact between such bounds.
  auto isExact = [](float bound) { return std::abs(bound) <= 0x1p24F; };
  if (type == ElementType::Bool || !isExact(low) || !isExact(high))
    return std::nullopt;
  auto toCarrier = [&](float bound) {
    return convert(x.builder->f32(bound), ElementType::F32, type);
  };
  return lesser(greater(x, toCarrier(low), type), toCarrier(high), type);
}

Scalar shiftLeft(Scalar x, ElementType type, TypedScalar amount) {
  return wrap(x << amountFor(type, amount), type);
}

Scalar shiftRight(Scalar x, ElementType type, TypedScalar amount,
                  Rounding rounding) {
  return divideByPowerOfTwo(x, isSignedInteger(type), amountFor(type, amount),
                            rounding);
}

Scalar shiftRightLogical(Scalar x, ElementType type, TypedScalar amount,
                         Rounding rounding) {
  return wrap(divideByPowerOfTwo(zeroExtend(x, type), /*isSigned=*/false,
                                 amountFor(type, amount), rounding),
              type);
}

Scalar multiplyRoundingSingle(Scalar x, Scalar multiplier, TypedScalar shift) {
  return narrowHalfUp(wideProduct(x, multiplier),
                      clampAmount(shift, greatestFixedPointShift));
}

Scalar multiplyRoundingDouble(Scalar x, Scalar multiplier, TypedScalar shift) {
  constexpr int32_t half = 1 << (multiplierDigits - 1);
  Scalar amount = clampAmount(shift, greatestFixedPointShift);
  Scalar signedHalf = (x & std::numeric_limits<int32_t>::min()) | half;
  Scalar nudge = select(amount > multiplierDigits, signedHalf, 0);
  return narrowHalfUp(wideProduct(x, multiplier) + resize(nudge, I64), amount);
}

Scalar multiplyRoundingTwice(Scalar x, Scalar multiplier, TypedScalar shift) {
  Scalar amount = clampAmount(shift, greatestFixedPointShift);
  Scalar first = minimum(amount, multiplierDigits);
  Scalar high = narrowHalfUp(wideProduct(x, multiplier), first);
  // Where a second shift follows, the value lies in (-2^31, 2^31], so only its
  // negation is sure to fit. Rounding half away is symmetric.
  return -divideByPowerOfTwo(-high, /*isSigned=*/true, amount - first,
                             Rounding::HalfAway);
}

} // namespace postfuse::integer
