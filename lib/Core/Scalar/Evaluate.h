// What each primitive means, on one value at a time. A value is given as its
// bits, extended with zeros, just as a constant holds it.

#ifndef POSTFUSE_CORE_SCALAR_EVALUATE_H
#define POSTFUSE_CORE_SCALAR_EVALUATE_H

#include "Core/Scalar/Program.h"

#include <bit>

namespace postfuse {

constexpr int bitWidth(ScalarType type) {
  if (type == ScalarType::I1)
    return 1;
  return type == ScalarType::I64 ? 64 : 32;
}

/// The bits that a value of `type` has, all set.
constexpr uint64_t allOnes(ScalarType type) {
  return ~uint64_t{0} >> (64 - bitWidth(type));
}

constexpr uint64_t floatToBits(float value) {
  return std::bit_cast<uint32_t>(value);
}

constexpr float bitsToFloat(uint64_t bits) {
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

/// The value of an I32 or I64, taken as signed.
constexpr int64_t bitsToSigned(uint64_t bits, ScalarType type) {
  return type == ScalarType::I64 ? static_cast<int64_t>(bits)
                                 : static_cast<int32_t>(bits);
}

/// The result of `instruction`, whose first operand has `operandType`.
///
/// FMulAdd is rounded once, and "some value" is 0. The host's rounding mode and
/// flush-to-zero flags have no effect. Throws for loads, a contraction's sums
/// and reductions, which do not follow from their operands alone.
uint64_t evaluate(const Instruction &instruction, ScalarType operandType,
                  std::array<uint64_t, 3> operandBits);

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_EVALUATE_H
