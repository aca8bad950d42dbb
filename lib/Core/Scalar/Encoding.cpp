#include "Core/Scalar/Encoding.h"

#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"

#include <limits>

namespace postfuse {
namespace {

constexpr int floatFractionBits = 23;
constexpr int floatExponentBias = 127;
constexpr int32_t floatExponentMask = 0x7F800000;

Scalar halfToFloat(Scalar bits) {
  return bits.builder->apply(Primitive::HalfToFloat, ScalarType::F32, {bits});
}

/// Moved into the fields of an f16, whose exponent bias is larger by 8, normal
/// and subnormal numbers alike are 2^8 too small.
Scalar decodeE4M3(Scalar bits) {
  Scalar signMovedUp = bits + (bits & 0x80);
  Scalar value = halfToFloat(signMovedUp << 7) * 0x1p8F;
  return select(equal(bits | 0x80, 0xFF),
                std::numeric_limits<float>::quiet_NaN(), value);
}

/// Both halves and the product are exact, so only the sum is rounded. A GPU
/// would take a mulAdd for leave to be inexact in all that follows.
Scalar decodeU32(Scalar bits) {
  Scalar high = intToFloat(shiftRightUnsigned(bits, 16));
  return high * 0x1p16F + intToFloat(bits & 0xFFFF);
}

/// What does not fit a signed integer is halved. The bit that drops out is kept
/// in the lowest place, where it still breaks a tie.
Scalar decodeU64(Scalar bits, ScalarType type) {
  Scalar isLarge = bits < 0;
  Scalar halved = shiftRightUnsigned(bits, 1) | (bits & 1);
  Scalar value = intToFloat(select(isLarge, halved, bits), type);
  return select(isLarge, value + value, value);
}

Scalar encodeBF16(Scalar value) {
  Scalar bits = asBits(value);
  Scalar isOdd = shiftRightUnsigned(bits, 16) & 1;
  Scalar rounded = bits + 0x7FFF + isOdd;
  return shiftRightUnsigned(select(isNaN(value), 0x7FC00000, rounded), 16);
}

struct Float8Format {
  int fractionBits;
  int leastExponent;
  /// What the code after the largest finite one would be worth.
  float overflow;
};

constexpr Float8Format e4m3 = {3, -6, 480};
constexpr Float8Format e5m2 = {2, -14, 65536};

/// The low seven bits of the code. NaN counts as an overflow.
///
/// Adding a float whose last place is the step between 8-bit floats near the
/// value does the rounding, for subnormals too, and leaves the significand in
/// the low bits of the sum. The same addend brings the change of exponent bias.
Scalar encodeMagnitude(Scalar value, Float8Format format) {
  int droppedBits = floatFractionBits - format.fractionBits;
  int leastField = floatExponentBias + format.leastExponent;
  int changeOfBias = -(leastField << format.fractionBits) & 0x7F;

  Scalar magnitude =
      minimum(asBits(absolute(value)), floatToBits(format.overflow));
  Scalar exponent =
      maximum(magnitude & floatExponentMask, leastField << floatFractionBits);
  Scalar addend =
      asFloat(exponent + ((droppedBits << floatFractionBits) + changeOfBias));
  Scalar significand = asBits(asFloat(magnitude) + addend);
  return (significand + (exponent >> droppedBits)) & 0x7F;
}

Scalar withSignOf(Scalar value, Scalar magnitudeCode) {
  return magnitudeCode | shiftRightUnsigned(signBit(value), 24);
}

} // namespace

Scalar decodeToFloat(Scalar carrier, ElementType type) {
  switch (type) {
  case ElementType::F32:
  case ElementType::F64:
    return resizeFloat(carrier, ScalarType::F32);
  case ElementType::F16:
    return halfToFloat(carrier);
  case ElementType::BF16:
    return asFloat(carrier << 16);
  case ElementType::E4M3:
    return decodeE4M3(carrier);
  case ElementType::E5M2:
    return halfToFloat(carrier << 8);
  case ElementType::U32:
    return decodeU32(carrier);
  case ElementType::U64:
    return decodeU64(carrier, ScalarType::F32);
  case ElementType::Bool:
    return select(equal(carrier, 0), carrier.builder->f32(0), 1);
  default:
    if (isFloat(type))
      fail("expected a float type that has a decoding, got ", nameOf(type));
    return intToFloat(carrier);
  }
}

Scalar decodeToDouble(Scalar carrier, ElementType type) {
  constexpr ScalarType wide = ScalarType::F64;
  if (type == ElementType::F64)
    return carrier;
  if (isFloat(type) || type == ElementType::Bool)
    return resizeFloat(decodeToFloat(carrier, type), wide);
  if (type == ElementType::U64)
    return decodeU64(carrier, wide);
  Scalar value = intToFloat(carrier, wide);
  return type == ElementType::U32 ? select(carrier < 0, value + 0x1p32, value)
                                  : value;
}

Scalar encodeFloat(Scalar value, ElementType type) {
  switch (type) {
  case ElementType::F32:
  case ElementType::F64:
    return resizeFloat(value, carrierOf(type));
  case ElementType::F16:
    return value.builder->apply(Primitive::FloatToHalf, ScalarType::I32,
                                {value});
  case ElementType::BF16:
    return encodeBF16(value);
  case ElementType::E4M3:
    return withSignOf(value, encodeMagnitude(value, e4m3));
  case ElementType::E5M2:
    return withSignOf(value,
                      select(isNaN(value), 0x7E, encodeMagnitude(value, e5m2)));
  default:
    fail("expected a float type to encode into, got ", nameOf(type));
  }
}

} // namespace postfuse
