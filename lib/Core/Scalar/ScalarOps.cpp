#include "Core/Scalar/ScalarOps.h"

#include <limits>

namespace postfuse {
namespace {

using enum Primitive;

constexpr int32_t floatSign = std::numeric_limits<int32_t>::min();

bool isFloat(Scalar x) { return x.type() == ScalarType::F32; }

Scalar unary(Primitive primitive, ScalarType type, Scalar x) {
  return x.builder->apply(primitive, type, {x});
}

/// Applies the primitive that suits the operands. The result has their type
/// unless `type` is given.
Scalar binary(Primitive onFloats, Primitive onIntegers, ScalarOrNumber a,
              ScalarOrNumber b, std::optional<ScalarType> type = {}) {
  Scalar lhs = a.like(b);
  return lhs.builder->apply(isFloat(lhs) ? onFloats : onIntegers,
                            type.value_or(lhs.type()), {lhs, b.like(a)});
}

Scalar bitwise(Primitive primitive, ScalarOrNumber a, ScalarOrNumber b) {
  return binary(primitive, primitive, a, b);
}

} // namespace

Scalar ScalarOrNumber::like(const ScalarOrNumber &other) const {
  if (isScalar())
    return std::get<Scalar>(value);
  Scalar model = std::get<Scalar>(other.value);
  if (!isFloat(model))
    return model.builder->constant(model.type(), std::get<int64_t>(value));
  if (const auto *integer = std::get_if<int64_t>(&value))
    return model.builder->f32(static_cast<float>(*integer));
  return model.builder->f32(std::get<float>(value));
}

Scalar operator+(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FAdd, Add, a, b);
}

Scalar operator-(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FSub, Sub, a, b);
}

Scalar operator*(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FMul, Mul, a, b);
}

Scalar operator/(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FDiv, DivSigned, a, b);
}

Scalar operator-(Scalar x) {
  return isFloat(x) ? asFloat(asBits(x) ^ floatSign) : 0 - x;
}

Scalar mulAdd(Scalar a, ScalarOrNumber b, ScalarOrNumber c) {
  return a.builder->apply(FMulAdd, ScalarType::F32, {a, b.like(a), c.like(a)});
}

Scalar minimum(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FMin, MinSigned, a, b);
}

Scalar maximum(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FMax, MaxSigned, a, b);
}

Scalar clamp(Scalar x, ScalarOrNumber low, ScalarOrNumber high) {
  return minimum(maximum(x, low), high);
}

Scalar absolute(Scalar x) {
  return isFloat(x) ? asFloat(asBits(x) & ~floatSign) : maximum(x, -x);
}

Scalar squareRoot(Scalar x) { return unary(FSqrt, ScalarType::F32, x); }
Scalar roundEven(Scalar x) { return unary(FRoundEven, ScalarType::F32, x); }
Scalar roundDown(Scalar x) { return unary(FFloor, ScalarType::F32, x); }
Scalar roundUp(Scalar x) { return unary(FCeil, ScalarType::F32, x); }
Scalar roundTowardZero(Scalar x) { return unary(FTrunc, ScalarType::F32, x); }

Scalar signBit(Scalar x) { return asBits(x) & floatSign; }
Scalar flipSign(Scalar x, Scalar sign) { return asFloat(asBits(x) ^ sign); }

Scalar operator&(ScalarOrNumber a, ScalarOrNumber b) {
  return bitwise(And, a, b);
}

Scalar operator|(ScalarOrNumber a, ScalarOrNumber b) {
  return bitwise(Or, a, b);
}

Scalar operator^(ScalarOrNumber a, ScalarOrNumber b) {
  return bitwise(Xor, a, b);
}

Scalar operator<<(ScalarOrNumber x, ScalarOrNumber amount) {
  return bitwise(ShiftLeft, x, amount);
}

Scalar operator>>(ScalarOrNumber x, ScalarOrNumber amount) {
  return bitwise(ShiftRightSigned, x, amount);
}

Scalar shiftRightUnsigned(ScalarOrNumber x, ScalarOrNumber amount) {
  return bitwise(ShiftRightUnsigned, x, amount);
}

Scalar equal(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FEqual, Equal, a, b, ScalarType::I1);
}

Scalar operator<(ScalarOrNumber a, ScalarOrNumber b) {
  return binary(FLess, LessSigned, a, b, ScalarType::I1);
}

Scalar operator<=(ScalarOrNumber a, ScalarOrNumber b) {
  Scalar lhs = a.like(b);
  if (!isFloat(lhs))
    return !(b < a);
  return lhs.builder->apply(FLessEqual, ScalarType::I1, {lhs, b.like(a)});
}

Scalar operator!(Scalar condition) { return condition ^ 1; }

Scalar isNaN(Scalar x) { return !equal(x, x); }

Scalar select(Scalar condition, ScalarOrNumber a, ScalarOrNumber b) {
  Scalar onTrue = a.like(b);
  return condition.builder->apply(Select, onTrue.type(),
                                  {condition, onTrue, b.like(a)});
}

Scalar asBits(Scalar x) { return unary(Bitcast, ScalarType::I32, x); }
Scalar asFloat(Scalar bits) { return unary(Bitcast, ScalarType::F32, bits); }

Scalar resize(Scalar x, ScalarType type) {
  if (x.type() == type)
    return x;
  return unary(type == ScalarType::I64 ? Extend : Truncate, type, x);
}

Scalar intToFloat(Scalar x) { return unary(IntToFloat, ScalarType::F32, x); }

Scalar floatToInt(Scalar x, ScalarType type) {
  return unary(FloatToInt, type, x);
}

} // namespace postfuse
