#ifndef POSTFUSE_TOSPIRV_GENERATORS_MONOID_H
#define POSTFUSE_TOSPIRV_GENERATORS_MONOID_H

#include "ToSPIRV/Emitter/Words.h"

namespace postfuse::shader {

/// The arithmetic of one reduction. Subgroup operations may drop a NaN and
/// ignore the sign of zero, so float minima and maxima are taken of integer
/// keys that have the order of the floats, with NaN at the winning end.
class Monoid {
public:
  explicit Monoid(const Instruction &reduction);

  /// A term as the methods below take it, and their result as a value again.
  Value encode(const Value &value) const;
  Value decode(const Value &value) const;

  Value identity(Builder &builder) const;
  Value combine(const Value &left, const Value &right) const;
  /// Combines `terms`, pair by pair.
  Value combineAll(std::span<const Value> terms) const;
  /// Encodes `values` and combines them.
  Value encodeAll(Values values) const;
  /// Gives each invocation the total of all. It takes no value of two words,
  /// and needs a word of `shared` for each invocation.
  Value combineWorkgroup(const Value &value, const SharedWords &shared) const;

private:
  Value combineSubgroup(const Value &value) const;
  /// Its place among the four reductions, in the order of Primitive.
  size_t position() const {
    return size_t(primitive) - size_t(Primitive::ReduceAdd);
  }
  int64_t winningInteger() const;

  Primitive primitive;
  Kind type;
  bool isExtremum;
  bool usesKeys;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_MONOID_H
