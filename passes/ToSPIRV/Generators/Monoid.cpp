#include "ToSPIRV/Generators/Monoid.h"

#include "ToSPIRV/Emitter/EmitPrimitive.h"
#include "ToSPIRV/Emitter/Words.h"

namespace postfuse::shader {

/// Reverses the order of the negative numbers.
static Value mirror(const Value &bits) {
  return bits ^
         shiftRightSigned(bits, wordsOf(bits.kind()) * wordBits - 1) >> 1;
}

Monoid::Monoid(const Instruction &reduction)
    : primitive(reduction.primitive), type(kindOf(reduction.type)),
      isExtremum(primitive == Primitive::ReduceMin ||
                 primitive == Primitive::ReduceMax),
      usesKeys(isExtremum && isFloat(type)) {}

int64_t Monoid::winningInteger() const {
  int64_t largest = wordsOf(type) == 2 ? std::numeric_limits<int64_t>::max()
                                       : std::numeric_limits<int32_t>::max();
  return primitive == Primitive::ReduceMax ? largest : ~largest;
}

Value Monoid::encode(const Value &value) const {
  if (!usesKeys)
    return value;
  Kind key = wordsOf(type) == 2 ? Kind::I64 : Kind::I32;
  return select(equal(value, value), mirror(bitcast(value, key)),
                winningInteger());
}

Value Monoid::decode(const Value &value) const {
  return usesKeys ? bitcast(mirror(value), type) : value;
}

Value Monoid::identity(Builder &builder) const {
  if (!isExtremum)
    return builder.number(type, primitive == Primitive::ReduceMul);
  if (!usesKeys)
    return builder.constant(type, ~winningInteger());
  float infinity = std::numeric_limits<float>::infinity();
  float start = primitive == Primitive::ReduceMin ? infinity : -infinity;
  return encode(type == Kind::F64 ? builder.f64(start) : builder.f32(start));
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
