#ifndef POSTFUSE_CORE_SCALAR_PROGRAMBUILDER_H
#define POSTFUSE_CORE_SCALAR_PROGRAMBUILDER_H

#include "Core/Scalar/Program.h"

#include <initializer_list>
#include <optional>
#include <span>
#include <unordered_map>

namespace postfuse {

class ProgramBuilder;

/// A value of a program that is being built.
struct Scalar {
  ProgramBuilder *builder = nullptr;
  ValueId id = 0;

  ScalarType type() const;
};

/// Appends instructions to a program. It reuses an equal instruction, folds
/// constants and drops steps that change no bits, so an expansion can be
/// written for the general case and still come out short.
class ProgramBuilder {
public:
  Scalar constant(ScalarType type, uint64_t bits);
  Scalar f32(float value);
  Scalar i32(int32_t value);
  Scalar i64(int64_t value);

  /// A Load of number `index`, or one of a contraction's sums.
  Scalar input(Primitive primitive, ScalarType type, unsigned index = 0);
  Scalar apply(Primitive primitive, ScalarType type,
               std::initializer_list<Scalar> operands);
  /// Appends `instruction`, whose operands are values of this builder.
  Scalar append(const Instruction &instruction);

  const Instruction &operator[](ValueId id) const { return program[id]; }
  /// The bits of `value`, if it is a constant.
  std::optional<uint64_t> constantBits(Scalar value) const;

  /// The instructions that `results` need, in order. Renumbers `results`.
  Program extract(std::span<ValueId> results) const;

private:
  struct Hash {
    size_t operator()(const Instruction &instruction) const;
  };

  Program program;
  std::unordered_map<Instruction, ValueId, Hash> known;
};

inline ScalarType Scalar::type() const { return (*builder)[id].type; }

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_PROGRAMBUILDER_H
