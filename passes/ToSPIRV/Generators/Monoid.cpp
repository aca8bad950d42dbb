#include "ToSPIRV/Generators/Monoid.h"

#include "ToSPIRV/Emitter/EmitPrimitive.h"
#include "ToSPIRV/Emitter/Words.h"

namespace postfuse::shader {

/// Reverses the order of the negative numbers.
static Value mirror(const Value &bits) {
  return bits ^ shiftRightSigned(bits, wordBits - 1) >> 1;
}

Monoid::Monoid(const Instruction &reduction)
    : primitive(reduction.primitive), type(kindOf(reduction.type)),
      isExtremum(primitive == Primitive::ReduceMin ||
                 primitive == Primitive::ReduceMax),
      usesKeys(isExtremum && type == Kind::F32) {}

int64_t Monoid::winningInteger() const {
  int64_t largest = type == Kind::I64 ? std::numeric_limits<int64_t>::max()
                                      : std::numeric_limits<int32_t>::max();
  return primitive == Primitive::ReduceMax ? largest : ~largest;
}

Value Monoid::encode(const Value &value) const {
  if (!usesKeys)
    return value;
  return select(equal(value, value), mirror(bitcast(value, Kind::I32)),
                winningInteger());
}

Value Monoid::decode(const Value &value) const {
  return usesKeys ? bitcast(mirror(value), Kind::F32) : value;
}

Value Monoid::identity(Builder &builder) const {
  if (!isExtremum)
    return builder.number(type, primitive == Primitive::ReduceMul);
  if (!usesKeys)
    return builder.constant(type, ~winningInteger());
  float infinity = std::numeric_limits<float>::infinity();
  return encode(
      builder.f32(primitive == Primitive::ReduceMin ? infinity : -infinity));
}

Value Monoid::combine(const Value &left, const Value &right) const {
  constexpr std::array pairwise = {Primitive::Add, Primitive::Mul,
                                   Primitive::MinSigned, Primitive::MaxSigned};
  return emitPrimitive(pairwise[position()], left.kind(), {left, right});
}

Value Monoid::combineAll(std::span<const Value> terms) const {
  size_t half = terms.size() / 2;
  if (half == 0)
    return terms.front();
  Value left = combineAll(terms.first(half));
  return combine(left, combineAll(terms.subspan(half)));
}

Value Monoid::combineSubgroup(const Value &value) const {
  constexpr std::array onIntegers = {"IAdd", "IMul", "SMin", "SMax"};
  constexpr std::array onFloats = {"FAdd", "FMul"};
  return value.builder->reduceSubgroup(
      value.kind() == Kind::F32 ? onFloats[position()] : onIntegers[position()],
      value);
}

} // namespace postfuse::shader
