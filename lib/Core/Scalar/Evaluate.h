// What each primitive means, on one value at a time. A value is given as its
// bits, extended with zeros, just as a constant holds it.

#ifndef POSTFUSE_CORE_SCALAR_EVALUATE_H
#define POSTFUSE_CORE_SCALAR_EVALUATE_H

#include "Core/Scalar/Program.h"

#include <bit>

namespace postfuse {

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

/// The bits of `value`, rounded to the float `type`.
constexpr uint64_t realToBits(double value, ScalarType type) {
  return type == ScalarType::F64 ? std::bit_cast<uint64_t>(value)
                                 : floatToBits(static_cast<float>(value));
}

/// The value of an F32 or F64.
constexpr double bitsToReal(uint64_t bits, ScalarType type) {
  return type == ScalarType::F64 ? std::bit_cast<double>(bits)
                                 : bitsToFloat(bits);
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
