#include "Core/Scalar/ScalarOps.h"
#include "Core/Scalar/Evaluate.h"

namespace postfuse {
namespace {

using enum Primitive;

bool isFloat(Scalar x) { return postfuse::isFloat(x.type()); }

uint64_t signMaskOf(Scalar x) {
  return uint64_t{1} << (bitWidth(x.type()) - 1);
}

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
  const auto *integer = std::get_if<int64_t>(&value);
  double number =
      integer ? static_cast<double>(*integer) : std::get<double>(value);
  return model.builder->constant(model.type(),
                                 realToBits(number, model.type()));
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
  return isFloat(x) ? asFloat(asBits(x) ^ signMaskOf(x)) : 0 - x;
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
  return isFloat(x) ? asFloat(asBits(x) & ~signMaskOf(x)) : maximum(x, -x);
}

Scalar squareRoot(Scalar x) { return unary(FSqrt, x.type(), x); }
Scalar roundEven(Scalar x) { return unary(FRoundEven, x.type(), x); }
Scalar roundDown(Scalar x) { return unary(FFloor, x.type(), x); }
Scalar roundUp(Scalar x) { return unary(FCeil, x.type(), x); }
Scalar roundTowardZero(Scalar x) { return unary(FTrunc, x.type(), x); }

Scalar signBit(Scalar x) { return asBits(x) & signMaskOf(x); }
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

Scalar asBits(Scalar x) {
  return unary(Bitcast,
               x.type() == ScalarType::F64 ? ScalarType::I64 : ScalarType::I32,
               x);
}
Scalar asFloat(Scalar bits) {
  return unary(
      Bitcast,
      bits.type() == ScalarType::I64 ? ScalarType::F64 : ScalarType::F32, bits);
}

Scalar resize(Scalar x, ScalarType type) {
  if (x.type() == type)
    return x;
  return unary(type == ScalarType::I64 ? Extend : Truncate, type, x);
}

Scalar intToFloat(Scalar x, ScalarType type) {
  return unary(IntToFloat, type, x);
}

Scalar resizeFloat(Scalar x, ScalarType type) {
  if (x.type() == type)
    return x;
  return unary(type == ScalarType::F64 ? FloatToDouble : DoubleToFloat, type,
               x);
}

Scalar floatToInt(Scalar x, ScalarType type) {
  return unary(FloatToInt, type, x);
}

} // namespace postfuse
