#include "Core/Scalar/Simplify.h"

#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/ScalarOps.h"

#include <cmath>

namespace postfuse {
namespace {

using enum Primitive;
using Simpler = std::optional<Scalar>;

std::optional<uint64_t> bitsOf(Scalar value) {
  return value.builder->constantBits(value);
}

/// The constant c for which `x primitive c` is x.
std::optional<uint64_t> neutralElement(Primitive primitive, ScalarType type) {
  switch (primitive) {
  case FAdd:
    return realToBits(-0.0, type);
  case FMul:
  case FDiv:
    return realToBits(1, type);
  case FMin:
    return realToBits(INFINITY, type);
  case FMax:
    return realToBits(-INFINITY, type);
  case FSub:
  case Add:
  case Sub:
  case Or:
  case Xor:
  case ShiftLeft:
  case ShiftRightSigned:
  case ShiftRightUnsigned:
    return 0;
  case Mul:
  case DivSigned:
  case DivUnsigned:
    return 1;
  case MinSigned:
    return allOnes(type) >> 1;
  case MaxSigned:
    return (allOnes(type) >> 1) + 1;
  case And:
    return allOnes(type);
  default:
    return std::nullopt;
  }
}

/// The constant c for which `x primitive c` is c.
std::optional<uint64_t> absorbingElement(Primitive primitive, ScalarType type) {
  if (primitive == And || primitive == Mul)
    return 0;
  if (primitive == Or)
    return allOnes(type);
  return std::nullopt;
}

/// (x op a) op b  ->  x op (a op b), for constants a and b
Simpler mergeConstants(Primitive primitive, Scalar lhs, Scalar constant) {
  auto inner = match<2>(lhs, primitive);
  if (!inner || !bitsOf((*inner)[1]))
    return std::nullopt;
  auto [x, first] = *inner;
  ProgramBuilder &builder = *x.builder;
  return builder.apply(
      primitive, x.type(),
      {x, builder.apply(primitive, x.type(), {first, constant})});
}

/// x / 2^n  ->  x * 2^-n
Simpler divideByPowerOfTwo(Scalar x, double exactDivisor) {
  auto divisor = static_cast<float>(exactDivisor);
  int exponent = 0;
  if (divisor != exactDivisor || !std::isnormal(divisor) ||
      !std::isnormal(1 / divisor) ||
      std::abs(std::frexp(divisor, &exponent)) != 0.5F)
    return std::nullopt;
  return x * (1 / divisor);
}

/// (x >>> n) << n  ->  x & (-1 << n)
Simpler clearLowBits(Scalar shifted, Scalar amount) {
  auto inner = match<2>(shifted, ShiftRightUnsigned);
  if (!inner || (*inner)[1].id != amount.id)
    return std::nullopt;
  return (*inner)[0] & (-1 << amount);
}

/// select(c, a, b) == k  ->  select(c, a == k, b == k), for constants a, b, k
Simpler compareSelected(Scalar selected, Scalar constant) {
  auto inner = match<3>(selected, Select);
  if (!inner || !bitsOf((*inner)[1]) || !bitsOf((*inner)[2]))
    return std::nullopt;
  auto [condition, a, b] = *inner;
  return select(condition, equal(a, constant), equal(b, constant));
}

Simpler simplifyWithConstant(Primitive primitive, Scalar x, Scalar constant) {
  uint64_t bits = *bitsOf(constant);
  if (bits == neutralElement(primitive, x.type()))
    return x;
  if (bits == absorbingElement(primitive, x.type()))
    return constant;
  switch (primitive) {
  case FMin:
  case FMax:
  case Add:
  case Mul:
  case MinSigned:
  case MaxSigned:
  case And:
  case Or:
  case Xor:
    return mergeConstants(primitive, x, constant);
  case FDiv:
    return divideByPowerOfTwo(x, bitsToReal(bits, x.type()));
  case ShiftLeft:
    return clearLowBits(x, constant);
  case Equal:
    return compareSelected(x, constant);
  default:
    return std::nullopt;
  }
}

/// a * 1 + c     ->  a + c
/// a * b + (-0)  ->  a * b
Simpler simplifyMulAdd(Scalar a, Scalar b, Scalar c) {
  if (bitsOf(b) == floatToBits(1))
    return a + c;
  if (bitsOf(c) == floatToBits(-0.0F))
    return a * b;
  return std::nullopt;
}

/// select(true, a, b)      ->  a
/// select(c, a, a)         ->  a
/// select(!c, a, b)        ->  select(c, b, a)
/// select(c, true, false)  ->  c
Simpler simplifySelect(Scalar condition, Scalar a, Scalar b) {
  if (std::optional<uint64_t> known = bitsOf(condition))
    return *known ? a : b;
  if (a.id == b.id)
    return a;
  if (auto negated = match<2>(condition, Xor); negated && bitsOf((*negated)[1]))
    return select((*negated)[0], b, a);
  if (a.type() == ScalarType::I1 && bitsOf(a) && bitsOf(b))
    return bitsOf(a) == 1 ? condition : !condition;
  return std::nullopt;
}

/// Whether `value` is made in a way that leaves no fraction.
bool isWhole(Scalar value) {
  Primitive primitive = (*value.builder)[value.id].primitive;
  return primitive == FRoundEven || primitive == FFloor || primitive == FCeil ||
         primitive == FTrunc || primitive == IntToFloat;
}

/// bitcast(bitcast(x))      ->  x
/// truncate(extend(x))      ->  x
/// int_to_float(extend(x))  ->  int_to_float(x)
/// narrow(widen(x))         ->  x
/// round(whole)             ->  whole
Simpler simplifyUnary(Primitive primitive, ScalarType type, Scalar x) {
  switch (primitive) {
  case Bitcast:
  case Truncate:
    if (auto inner = match<1>(x, primitive == Bitcast ? Bitcast : Extend))
      return (*inner)[0];
    return std::nullopt;
  case IntToFloat:
    if (auto inner = match<1>(x, Extend))
      return intToFloat((*inner)[0], type);
    return std::nullopt;
  case DoubleToFloat:
    if (auto inner = match<1>(x, FloatToDouble))
      return (*inner)[0];
    return std::nullopt;
  case FRoundEven:
  case FFloor:
  case FCeil:
  case FTrunc:
    return isWhole(x) ? Simpler(x) : std::nullopt;
  default:
    return std::nullopt;
  }
}

} // namespace

Simpler simplify(ProgramBuilder &builder, const Instruction &instruction) {
  auto operand = [&](unsigned index) {
    return Scalar{&builder, instruction.operands[index]};
  };
  Primitive primitive = instruction.primitive;
  if (primitive == Select)
    return simplifySelect(operand(0), operand(1), operand(2));
  if (primitive == FMulAdd || primitive == FFusedMulAdd)
    return simplifyMulAdd(operand(0), operand(1), operand(2));
  if (operandCount(primitive) == 1)
    return simplifyUnary(primitive, instruction.type, operand(0));
  if (bitsOf(operand(1)))
    return simplifyWithConstant(primitive, operand(0), operand(1));
  return std::nullopt;
}

} // namespace postfuse
