#include "Expand/Bounds.h"

#include "Core/Scalar/Evaluate.h"
#include "Expand/Floats.h"

#include <algorithm>
#include <cmath>

namespace postfuse {
namespace {

/// Reaches from a conversion back through a clamp, a linear and the conversion
/// before it, and keeps the cost of a query independent of the program's size.
constexpr int searchDepth = 6;

Bounds anyValueOf(ScalarType type) {
  if (isFloat(type))
    return {-floatInfinity, floatInfinity, true};
  // For I64 the upper bound is rounded up, which is safe.
  double half = std::ldexp(1.0, bitWidth(type) - 1);
  return {-half, type == ScalarType::I64 ? half : half - 1};
}

/// The bounds of an integer whose exact value lies in `exact`: anything, if it
/// may have wrapped or if a double cannot hold the bounds.
Bounds afterWrapping(Bounds exact, ScalarType type) {
  double limit = type == ScalarType::I64 ? 0x1p52 : 0x1p31;
  return exact.isWithin(-limit, limit - 1) ? exact : anyValueOf(type);
}

/// The bounds of a float whose exact value lies in `exact`.
Bounds afterRounding(Bounds exact) {
  auto above = [](double bound) {
    double rounded = bound + std::abs(bound) * 0x1p-22 + 0x1p-126;
    return rounded > largestFloat ? floatInfinity : rounded;
  };
  return {-above(-exact.low), above(exact.high)};
}

Bounds sumOf(Bounds a, Bounds b) { return {a.low + b.low, a.high + b.high}; }

Bounds productOf(Bounds a, Bounds b) {
  auto [low, high] = std::minmax(
      {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

/// For arithmetic that is exact on doubles, or nearly.
Bounds arithmetic(Bounds (*combine)(Bounds, Bounds), Bounds a, Bounds b,
                  ScalarType type) {
  if (type != ScalarType::F32)
    return afterWrapping(combine(a, b), type);
  auto isFinite = [](Bounds bounds) {
    return !bounds.mayBeNaN && bounds.isWithin(-largestFloat, largestFloat);
  };
  return isFinite(a) && isFinite(b) ? afterRounding(combine(a, b))
                                    : anyValueOf(type);
}

Bounds shiftedRight(Bounds x, Bounds amount, bool isSigned, ScalarType type) {
  if (!amount.isWithin(0, bitWidth(type) - 1))
    return anyValueOf(type);
  if (!isSigned && x.low < 0)
    x = {0, 2 * -anyValueOf(type).low - 1};
  Bounds scaled =
      productOf(x, {std::ldexp(1.0, -static_cast<int>(amount.high)),
                    std::ldexp(1.0, -static_cast<int>(amount.low))});
  return afterWrapping({std::floor(scaled.low), std::floor(scaled.high)}, type);
}

Bounds boundsOfConstant(const Instruction &constant) {
  if (constant.type != ScalarType::F32) {
    auto value =
        static_cast<double>(bitsToSigned(constant.immediate, constant.type));
    return afterWrapping({value, value}, constant.type);
  }
  float value = bitsToFloat(constant.immediate);
  return std::isnan(value) ? anyValueOf(constant.type) : Bounds{value, value};
}

Bounds search(const ProgramBuilder &builder, ValueId id, int depth) {
  const Instruction &instruction = builder[id];
  ScalarType type = instruction.type;
  if (type == ScalarType::F64)
    return anyValueOf(type);
  if (instruction.primitive == Primitive::Constant)
    return boundsOfConstant(instruction);
  if (depth == 0)
    return anyValueOf(type);

  std::array<Bounds, 3> operands = {};
  for (unsigned i = 0; i < operandCount(instruction.primitive); ++i)
    operands[i] = search(builder, instruction.operands[i], depth - 1);
  auto [a, b, c] = operands;
  bool eitherMayBeNaN = a.mayBeNaN || b.mayBeNaN;

  using enum Primitive;
  switch (instruction.primitive) {
  case FAdd:
  case Add:
    return arithmetic(sumOf, a, b, type);
  case FSub:
  case Sub:
    return arithmetic(sumOf, a, {-b.high, -b.low, b.mayBeNaN}, type);
  case FMul:
  case Mul:
    return arithmetic(productOf, a, b, type);
  case FMulAdd:
  case FFusedMulAdd:
    return arithmetic(sumOf, arithmetic(productOf, a, b, type), c, type);
  case FMin:
  case MinSigned:
    return {std::min(a.low, b.low), std::min(a.high, b.high), eitherMayBeNaN};
  case FMax:
  case MaxSigned:
    return {std::max(a.low, b.low), std::max(a.high, b.high), eitherMayBeNaN};
  case FRoundEven:
  case FFloor:
  case FCeil:
  case FTrunc:
    return {std::floor(a.low), std::ceil(a.high), a.mayBeNaN};
  case And:
    return b.low >= 0 ? Bounds{0, b.high} : anyValueOf(type);
  case ShiftRightSigned:
  case ShiftRightUnsigned:
    return shiftedRight(a, b, instruction.primitive == ShiftRightSigned, type);
  case Select:
    return {std::min(b.low, c.low), std::max(b.high, c.high),
            b.mayBeNaN || c.mayBeNaN};
  case Extend:
  case Truncate:
    return afterWrapping(a, type);
  case IntToFloat:
    return a.isWithin(-0x1p24, 0x1p24) ? a : afterRounding(a);
  case FloatToInt:
    return a.mayBeNaN
               ? anyValueOf(type)
               : afterWrapping({std::trunc(a.low), std::trunc(a.high)}, type);
  default:
    return anyValueOf(type);
  }
}

} // namespace

Bounds boundsOf(Scalar value) {
  return search(*value.builder, value.id, searchDepth);
}

} // namespace postfuse
