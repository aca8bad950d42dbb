// Operators and functions on Scalar, so that a formula reads like one:
//
//   Scalar leaky = select(x > 0, x, x * 0.1F);
//
// Each appends the primitive that suits the type of its operands, and a number
// becomes a constant of that type. Integers are signed unless a name says
// otherwise.

#ifndef POSTFUSE_CORE_SCALAR_SCALAROPS_H
#define POSTFUSE_CORE_SCALAR_SCALAROPS_H

#include "Core/Scalar/ProgramBuilder.h"

#include <concepts>
#include <variant>

namespace postfuse {

/// A Scalar or a number. Of the operands of one call, one must be a Scalar.
class ScalarOrNumber {
public:
  ScalarOrNumber(Scalar scalar) : value(scalar) {}
  ScalarOrNumber(std::integral auto number)
      : value(static_cast<int64_t>(number)) {}
  ScalarOrNumber(std::floating_point auto number)
      : value(static_cast<double>(number)) {}

  /// The Scalar, or the number as a constant of the type of `other`.
  Scalar like(const ScalarOrNumber &other) const;
  bool isScalar() const { return std::holds_alternative<Scalar>(value); }

private:
  std::variant<Scalar, int64_t, double> value;
};

inline Scalar constantLike(Scalar other, ScalarOrNumber number) {
  return number.like(other);
}

Scalar operator+(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator-(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator*(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator/(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator-(Scalar x);
/// a * b + c on floats, rounded once or twice.
Scalar mulAdd(Scalar a, ScalarOrNumber b, ScalarOrNumber c);
Scalar minimum(ScalarOrNumber a, ScalarOrNumber b);
Scalar maximum(ScalarOrNumber a, ScalarOrNumber b);
Scalar clamp(Scalar x, ScalarOrNumber low, ScalarOrNumber high);
Scalar absolute(Scalar x);

Scalar squareRoot(Scalar x);
Scalar roundEven(Scalar x);
Scalar roundDown(Scalar x);
Scalar roundUp(Scalar x);
Scalar roundTowardZero(Scalar x);
/// The sign bit of the float `x`, in its place among its bits.
Scalar signBit(Scalar x);
/// The float `x`, negated if the integer `sign` is the sign bit and not 0.
Scalar flipSign(Scalar x, Scalar sign);

Scalar operator&(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator|(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator^(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator<<(ScalarOrNumber x, ScalarOrNumber amount);
Scalar operator>>(ScalarOrNumber x, ScalarOrNumber amount);
Scalar shiftRightUnsigned(ScalarOrNumber x, ScalarOrNumber amount);

// These give I1.
Scalar equal(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator<(ScalarOrNumber a, ScalarOrNumber b);
Scalar operator<=(ScalarOrNumber a, ScalarOrNumber b);
inline Scalar operator>(ScalarOrNumber a, ScalarOrNumber b) { return b < a; }
inline Scalar operator>=(ScalarOrNumber a, ScalarOrNumber b) { return b <= a; }
Scalar operator!(Scalar condition);
Scalar isNaN(Scalar x);

Scalar select(Scalar condition, ScalarOrNumber a, ScalarOrNumber b);

/// The bits of a float as an integer of its width, and back.
Scalar asBits(Scalar x);
Scalar asFloat(Scalar bits);
/// Extends with the sign, truncates, or does nothing.
Scalar resize(Scalar x, ScalarType type);
Scalar intToFloat(Scalar x, ScalarType type = ScalarType::F32);
/// Widens a float, rounds it to even, or does nothing.
Scalar resizeFloat(Scalar x, ScalarType type);
/// Rounds toward zero. `x` must fit.
Scalar floatToInt(Scalar x, ScalarType type = ScalarType::I32);

/// The `Count` operands of `value`, if `primitive` defines it.
template <size_t Count>
std::optional<std::array<Scalar, Count>> match(Scalar value,
                                               Primitive primitive) {
  const Instruction &instruction = (*value.builder)[value.id];
  if (instruction.primitive != primitive)
    return std::nullopt;
  std::array<Scalar, Count> operands;
  for (size_t i = 0; i < Count; ++i)
    operands[i] = {value.builder, instruction.operands[i]};
  return operands;
}

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_SCALAROPS_H
