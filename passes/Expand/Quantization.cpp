#include "Expand/Quantization.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Bounds.h"

#include <algorithm>

namespace postfuse {
namespace {

using enum ElementType;

Scalar decode(TypedScalar element) {
  return decodeToFloat(element.carrier, element.type);
}

/// A bound on the magnitude of an integer element.
double magnitudeOf(TypedScalar element) {
  double ofType = static_cast<double>(greatestOf(element.type)) + 1;
  Bounds bounds = boundsOf(element.carrier);
  if (fillsCarrierUnsigned(element.type) && bounds.low < 0)
    return ofType;
  return std::min(ofType, std::max(-bounds.low, bounds.high));
}

/// x - subtrahend + addend where that may need 66 bits. It is worked out in
/// two digits of base 2^32, and saturated to the 64-bit type `wide`.
Scalar offsetInTwoDigits(TypedScalar x, TypedScalar subtrahend,
                         TypedScalar addend, ElementType wide) {
  auto lowOf = [](TypedScalar term) {
    return widen(term.carrier, term.type) & greatestOf(U32);
  };
  auto highOf = [](TypedScalar term) {
    Scalar value = widen(term.carrier, term.type);
    return term.type == U64 ? shiftRightUnsigned(value, 32) : value >> 32;
  };
  Scalar low = lowOf(x) - lowOf(subtrahend) + lowOf(addend);
  Scalar high = highOf(x) - highOf(subtrahend) + highOf(addend) + (low >> 32);
  Scalar joined = (high << 32) | (low & greatestOf(U32));
  return select(
      high < (leastOf(wide) >> 32), leastOf(wide),
      select(high > (greatestOf(wide) >> 32), greatestOf(wide), joined));
}

/// Moves an integer between zero points, in the narrowest arithmetic that is
/// exact.
TypedScalar moveZeroPoint(const ReorderOperands &operands,
                          ElementType resultType) {
  TypedScalar x = operands.input;
  TypedScalar zero = {x.carrier.builder->i32(0), S32};
  TypedScalar from = operands.inputZeroPoint.value_or(zero);
  TypedScalar to = operands.outputZeroPoint.value_or(zero);

  double magnitude = magnitudeOf(x) + magnitudeOf(from) + magnitudeOf(to);
  if (magnitude >= 0x1p62) {
    ElementType wide = resultType == U64 ? U64 : S64;
    return {offsetInTwoDigits(x, from, to, wide), wide};
  }
  ElementType type = magnitude < 0x1p31 ? S32 : S64;
  auto cast = [&](TypedScalar term) {
    return castElement(term.carrier, term.type, type);
  };
  return {cast(x) + (cast(to) - cast(from)), type};
}

} // namespace

TypedScalar applyParameters(const ReorderOperands &operands,
                            ElementType resultType) {
  if (!operands.inputScale && !operands.outputScale && !operands.previous) {
    if (!operands.inputZeroPoint && !operands.outputZeroPoint)
      return operands.input;
    if (!isFloat(operands.input.type) && !isFloat(resultType))
      return moveZeroPoint(operands, resultType);
  }

  Scalar value = decode(operands.input);
  if (operands.inputZeroPoint)
    value = value - decode(*operands.inputZeroPoint);
  if (operands.inputScale)
    value = value * decode(*operands.inputScale);
  if (operands.previous)
    value = value + decode(*operands.previous) * operands.beta;
  if (operands.outputScale)
    value = value / decode(*operands.outputScale);
  if (operands.outputZeroPoint)
    value = value + decode(*operands.outputZeroPoint);
  return {value, F32};
}

Scalar accumulate(TypedScalar input, TypedScalar previous, float scale,
                  int32_t zeroPoint) {
  if (isFloat(input.type))
    return encodeFloat(decode(input) + (decode(previous) - zeroPoint) * scale,
                       input.type);
  Scalar addend = castElement(previous.carrier, previous.type, input.type);
  return wrap(normalize(input.carrier, input.type) + (addend - zeroPoint),
              input.type);
}

} // namespace postfuse
