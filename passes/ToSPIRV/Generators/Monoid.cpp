#include "ToSPIRV/Generators/Monoid.h"

#include "ToSPIRV/Emitter/EmitPrimitive.h"

#include <utility>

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

Value Monoid::encodeAll(Values values) const {
  // Among the bits of floats, the signed maximum has the greatest magnitude of
  // the positive ones, the unsigned one that of the negative ones, and the
  // signed minimum is nearest to zero if all have one sign. So one of the three
  // is the extremum or a NaN, and finding them costs less than all the keys.
  constexpr std::array candidates = {"GL.SMax", "GL.UMax", "GL.SMin"};
  if (usesKeys && type == Kind::F32 && values.size() > 2 * candidates.size()) {
    Values all = pack(std::exchange(values, {}), wordBits);
    for (const char *extremum : candidates) {
      Value best = all.front();
      for (const Value &bits : std::span(all).subspan(1))
        best = best.builder->apply(extremum, Kind::I32, {best, bits});
      values.push_back(bitcast(best, type));
    }
  }
  for (Value &value : values)
    value = encode(value);
  return combineAll(values);
}

Value Monoid::combineWorkgroup(const Value &value,
                               const SharedWords &shared) const {
  Builder &builder = *value.builder;
  Value ofSubgroup = combineSubgroup(value);
  Pointer total = builder.variable(ofSubgroup);
  Value count = builder.builtIn("NumSubgroups");
  builder.when(builder.i32(1) < count, [&] {
    Value lane = builder.builtIn("SubgroupLocalInvocationId");
    builder.when(equal(lane, 0), [&] {
      shared.writeScalar(builder.builtIn("SubgroupId"), ofSubgroup);
    });
    builder.barrier();
    // Each subgroup combines the results of all, a share in each lane.
    Value size = builder.builtIn("SubgroupSize");
    total.store(identity(builder));
    builder.loop(builder.i32(0), (count + size - 1 - lane) / size, 1,
                 [&](const Value &turn) {
                   total.store(combine(
                       total.load(),
                       shared.readScalar(turn * size + lane, value.kind())));
                 });
    total.store(combineSubgroup(total.load()));
    builder.barrier();
  });
  return total.load();
}

Value Monoid::combineSubgroup(const Value &value) const {
  constexpr std::array onIntegers = {"IAdd", "IMul", "SMin", "SMax"};
  constexpr std::array onFloats = {"FAdd", "FMul"};
  return value.builder->reduceSubgroup(
      value.kind() == Kind::F32 ? onFloats[position()] : onIntegers[position()],
      value);
}

} // namespace postfuse::shader
