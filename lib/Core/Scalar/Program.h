#ifndef POSTFUSE_CORE_SCALAR_PROGRAM_H
#define POSTFUSE_CORE_SCALAR_PROGRAM_H

#include "Core/Scalar/ElementType.h"

#include <span>
#include <vector>

namespace postfuse {

/// The types that a scalar program computes in.
enum class ScalarType : uint8_t { I1, I32, I64, F32, F64 };

inline constexpr ScalarType lastScalarType = ScalarType::F64;

constexpr bool isFloat(ScalarType type) {
  return type == ScalarType::F32 || type == ScalarType::F64;
}

constexpr int bitWidth(ScalarType type) {
  if (type == ScalarType::I1)
    return 1;
  return type == ScalarType::I64 || type == ScalarType::F64 ? 64 : 32;
}

/// What a load of `type` gives and a store takes. Signed integers are extended
/// with their sign. All else that is narrow, floats and Bool included, travels
/// as its bits, extended with zeros. A store keeps the low bits.
constexpr ScalarType carrierOf(ElementType type) {
  if (type == ElementType::F32)
    return ScalarType::F32;
  if (type == ElementType::F64)
    return ScalarType::F64;
  return bitWidth(type) == 64 ? ScalarType::I64 : ScalarType::I32;
}

/// The element type that has all the bits of `type`.
constexpr ElementType elementHolding(ScalarType type) {
  if (isFloat(type))
    return type == ScalarType::F64 ? ElementType::F64 : ElementType::F32;
  return type == ScalarType::I64 ? ElementType::S64 : ElementType::S32;
}

/// All that a back end has to implement. Module files hold these numbers, so
/// new primitives go at the end. "Some value" is any value, but never a trap.
enum class Primitive : uint8_t {
  // No operands.
  Constant,    ///< The bits in `immediate`, extended with zeros.
  Load,        ///< The element of the kernel's load number `immediate`.
  Accumulator, ///< A contraction's sum of products.
  SourceSum,   ///< An integer contraction's sum of source elements alone.
  WeightsSum,  ///< An integer contraction's sum of weights alone.

  // F32 or F64, by IEEE 754, each rounded to even.
  FAdd,
  FSub,
  FMul,
  FDiv,
  FSqrt,
  FMulAdd, ///< a * b + c on F32, rounded once or twice as the target likes.
  FMin,    ///< NaN if either is; -0 is less than +0.
  FMax,
  FRoundEven,
  FFloor,
  FCeil,
  FTrunc,
  FEqual, ///< Comparisons give I1, and false if either side is NaN.
  FLess,
  FLessEqual,

  // I32 or I64, wrapping. And, Or and Xor also take I1.
  Add,
  Sub,
  Mul,
  DivSigned,   ///< Toward zero. Some value for x / 0 and for an overflow.
  DivUnsigned, ///< I64 only. Some value for x / 0.
  MinSigned,
  MaxSigned,
  And,
  Or,
  Xor,
  ShiftLeft, ///< Shifts give some value unless 0 <= amount < width.
  ShiftRightSigned,
  ShiftRightUnsigned,
  Equal,
  LessSigned,

  Select, ///< (I1, a, b) of any type.

  Bitcast,     ///< A float to the integer of its width, or back.
  Extend,      ///< I32 to I64, with the sign.
  Truncate,    ///< I64 to I32.
  IntToFloat,  ///< Signed I32 or I64 to a float, rounded to even.
  FloatToInt,  ///< To I32 or I64, toward zero. Some value if it does not fit.
  HalfToFloat, ///< The f16 bits in an I32 to F32.
  FloatToHalf, ///< F32 to f16 bits in an I32, rounded to even.

  // Of any type but I1, over all reduced axes of a reduce kernel. The result is
  // the same all along those axes, and later instructions may use it.
  ReduceAdd,
  ReduceMul,
  ReduceMin, ///< As FMin or MinSigned.
  ReduceMax,

  /// As Load, with an operand: the I32 or I64 index of the load's indirection.
  Gather,

  FloatToDouble, ///< F32 to F64.
  DoubleToFloat, ///< F64 to F32, rounded to even.
  FFusedMulAdd,  ///< a * b + c on F32, rounded once.
};

inline constexpr Primitive lastPrimitive = Primitive::FFusedMulAdd;

/// Whether `immediate` is the number of one of the kernel's loads.
constexpr bool isLoad(Primitive primitive) {
  return primitive == Primitive::Load || primitive == Primitive::Gather;
}

constexpr bool isReduction(Primitive primitive) {
  return primitive >= Primitive::ReduceAdd && primitive <= Primitive::ReduceMax;
}

std::string_view nameOf(Primitive primitive);
unsigned operandCount(Primitive primitive);

/// The position of an instruction in its program, and so the value it defines.
using ValueId = uint32_t;

struct Instruction {
  Primitive primitive = Primitive::Constant;
  /// The type of the result.
  ScalarType type = ScalarType::I32;
  /// Earlier instructions; entries past operandCount() are 0.
  std::array<ValueId, 3> operands = {};
  uint64_t immediate = 0;

  /// The operands that it really has.
  std::span<const ValueId> inputs() const {
    return {operands.data(), operandCount(primitive)};
  }
  std::span<ValueId> inputs() {
    return {operands.data(), operandCount(primitive)};
  }
  bool operator==(const Instruction &) const = default;
};

/// Straight-line code that computes a kernel's results at one index.
using Program = std::vector<Instruction>;

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_PROGRAM_H
