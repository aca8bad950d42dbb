// Conversions between element types.
//
// An element travels through a program in its carrier (see carrierOf), in the
// form that a load gives: integers are extended by their signedness, and narrow
// floats are their bits. A Bool that is taken may be any byte; one that is
// computed is 0 or 1.

#ifndef POSTFUSE_EXPAND_CONVERSIONS_H
#define POSTFUSE_EXPAND_CONVERSIONS_H

#include "Core/ProgramBuilder.h"

namespace postfuse {

/// The carrier of the element whose bits are the low ones of `bits`.
Scalar carrierConstant(ProgramBuilder &builder, ElementType type,
                       uint64_t bits);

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

/// The carrier of the element of `type`, other than F32, whose bits are the low
/// ones of the I32 or I64 `value`.
Scalar wrap(Scalar value, ElementType type);

/// An integer or Bool element as an I64. A U64 keeps its bits.
Scalar widen(Scalar carrier, ElementType type);

/// A Bool carrier as an I1, and back.
Scalar toCondition(Scalar carrier);
Scalar fromCondition(Scalar condition);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_CONVERSIONS_H
