// Conversions between element types.
//
// An element travels through a program in its carrier (see carrierOf), in the
// form that a load gives: integers are extended by their signedness, and narrow
// floats are their bits. A Bool that is taken may be any byte; one that is
// computed is 0 or 1.

#ifndef POSTFUSE_EXPAND_CONVERSIONS_H
#define POSTFUSE_EXPAND_CONVERSIONS_H

#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

/// A carrier with the type of the element in it.
struct TypedScalar {
  Scalar carrier;
  ElementType type;
};

/// The bits that count in an element: a Bool is an unsigned integer of one.
constexpr int valueWidth(ElementType type) {
  return type == ElementType::Bool ? 1 : bitWidth(type);
}

/// Whether the carrier's sign bit is a digit of the unsigned integer `type`.
constexpr bool fillsCarrierUnsigned(ElementType type) {
  return type == ElementType::U32 || type == ElementType::U64;
}

/// The greatest value of an integer type.
constexpr uint64_t greatestOf(ElementType type) {
  return ~uint64_t{0} >> (64 - valueWidth(type) + isSignedInteger(type));
}

/// The least value of an integer type.
constexpr int64_t leastOf(ElementType type) {
  return isSignedInteger(type) ? ~static_cast<int64_t>(greatestOf(type)) : 0;
}

/// The carrier of the element whose bits are the low ones of `bits`.
Scalar carrierConstant(ProgramBuilder &builder, ElementType type,
                       uint64_t bits);

/// An element as the float that ops compute in: an F64 if it is one, and
/// otherwise an F32.
Scalar toWorkingFloat(Scalar carrier, ElementType type);

/// Converts as `postfuse.reorder` does: one rounding to even, integers
/// saturate, NaN gives 0, and a Bool result is `x != 0`.
Scalar convert(Scalar carrier, ElementType from, ElementType to);

/// The same, but a float result is clamped to its finite range.
Scalar convertSaturating(Scalar carrier, ElementType from, ElementType to);

/// Converts as `postfuse.cast` does: integers wrap, and a float that becomes an
/// integer is rounded toward zero and saturates.
Scalar castElement(Scalar carrier, ElementType from, ElementType to);

/// The element of type `to` that has the same bits. The widths are equal.
Scalar bitcastElement(Scalar carrier, ElementType from, ElementType to);

/// The carrier of the element of `type`, other than F32 and F64, whose bits are
/// the low ones of the I32 or I64 `value`.
Scalar wrap(Scalar value, ElementType type);

/// An integer or Bool element as an I64. A U64 keeps its bits.
Scalar widen(Scalar carrier, ElementType type);

/// The bits of an integer element, extended with zeros to fill its carrier.
Scalar zeroExtend(Scalar carrier, ElementType type);

/// Makes a Bool 0 or 1, and leaves any other carrier as it is.
Scalar normalize(Scalar carrier, ElementType type);

/// A Bool carrier as an I1, and back.
Scalar toCondition(Scalar carrier);
Scalar fromCondition(Scalar condition);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_CONVERSIONS_H
