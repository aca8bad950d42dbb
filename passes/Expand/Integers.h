// Arithmetic on integer elements of any type. Operands and results are
// carriers of `type`, with a Bool as 0 or 1.

#ifndef POSTFUSE_EXPAND_INTEGERS_H
#define POSTFUSE_EXPAND_INTEGERS_H

#include "Expand/Conversions.h"

namespace postfuse::integer {

/// Gives I1.
Scalar less(Scalar a, Scalar b, ElementType type);
Scalar lesser(Scalar a, Scalar b, ElementType type);
Scalar greater(Scalar a, Scalar b, ElementType type);

/// Rounds toward zero. x / 0 is 0, and the least value over -1 is itself.
Scalar divide(Scalar a, Scalar b, ElementType type);
/// What `divide` leaves over.
Scalar remainder(Scalar a, Scalar b, ElementType type);

Scalar leadingZeros(Scalar x, ElementType type);

/// What a clip in `f32` and the conversion back give, if integer arithmetic can
/// give the same.
std::optional<Scalar> clipLikeFloat(Scalar x, ElementType type, float low,
                                    float high);

/// How a right shift rounds.
enum class Rounding { Floor, HalfUp, HalfAway, HalfEven };

// An amount is clamped to the range from 0 to the width of `type` less one.

Scalar shiftLeft(Scalar x, ElementType type, TypedScalar amount);
/// Divides the value by 2^amount.
Scalar shiftRight(Scalar x, ElementType type, TypedScalar amount,
                  Rounding rounding);
/// Divides the bits, taken as unsigned, by 2^amount.
Scalar shiftRightLogical(Scalar x, ElementType type, TypedScalar amount,
                         Rounding rounding);

// x * multiplier / 2^shift on S32, in the three roundings of
// `postfuse.fixed_point_multiply`.

Scalar multiplyRoundingSingle(Scalar x, Scalar multiplier, TypedScalar shift);
Scalar multiplyRoundingDouble(Scalar x, Scalar multiplier, TypedScalar shift);
Scalar multiplyRoundingTwice(Scalar x, Scalar multiplier, TypedScalar shift);

} // namespace postfuse::integer

#endif // POSTFUSE_EXPAND_INTEGERS_H
