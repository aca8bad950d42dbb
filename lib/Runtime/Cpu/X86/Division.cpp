#include "Runtime/Cpu/X86/Division.h"

#include "Core/Scalar/Evaluate.h"
#include "Runtime/Cpu/X86/Primitives.h"

#include <limits>

namespace postfuse::cpu {

/// With a divisor in this range, a quotient of at least `leastQuotient` has a
/// remainder that does not underflow. A negative divisor would lose the sign of
/// a zero.
constexpr float leastDivisor = 0x1p-40F, greatestDivisor = 0x1p40F;
constexpr float leastQuotient = 0x1p-60F;

Lanes emitReciprocal(VectorBlock &block, const Lanes &divisor) {
  using enum Primitive;
  constexpr float unusable = std::numeric_limits<float>::quiet_NaN();
  const auto constant = [&](float value) {
    return emitConstant(block, ScalarType::F32, floatToBits(value));
  };
  if (divisor.constant) {
    const float value = bitsToFloat(*divisor.constant);
    return constant(value >= leastDivisor && value <= greatestDivisor
                        ? 1 / value
                        : unusable);
  }
  const Lanes isUsable =
      emitPrimitive(block, And, ScalarType::I1,
                    emitPrimitive(block, FLessEqual, ScalarType::I1,
                                  constant(leastDivisor), divisor),
                    emitPrimitive(block, FLessEqual, ScalarType::I1, divisor,
                                  constant(greatestDivisor)));
  return emitPrimitive(
      block, Select, ScalarType::F32, isUsable,
      emitPrimitive(block, FDiv, ScalarType::F32, constant(1), divisor),
      constant(unusable));
}

Reciprocal::Reciprocal(VectorBlock &block, const Lanes &value)
    : value(value),
      zero(block.compute({value.low}, X86_STEP(vsubps(r.result, r.a, r.a)))) {}

Lanes emitDivision(VectorBlock &block, const Lanes &dividend,
                   const Lanes &divisor, const Reciprocal &reciprocal) {
  constexpr uint8_t notEqualOrNaN = 0x04, lessOrNaN = 0x09;
  const Vector x = dividend.low, y = divisor.low,
               inverse = reciprocal.value.low;
  const Vector rough =
      block.compute({x, inverse}, X86_STEP(vmulps(r.result, r.a, r.b)));
  const Vector excess =
      block.update({rough, y, x}, X86_STEP(vfmsub213ps(r.result, r.b, r.c)));
  const Vector quotient = block.update(
      {rough, excess, inverse}, X86_STEP(vfnmadd231ps(r.result, r.b, r.c)));

  const Vector magnitude = block.compute(
      {quotient}, X86_STEP(vandps(r.result, r.a, as.splat(INT32_MAX))));
  // Nothing between these two steps touches the flags.
  block.effect(
      {x, reciprocal.zero, magnitude}, [](Assembler &as, const Registers &r) {
        as.vcmpps(as.k2, r.a, r.b, notEqualOrNaN);
        as.vcmpps(as.k1 | as.k2, r.c, as.splat(leastQuotient), lessOrNaN);
        as.kortestw(as.k1, as.k1);
      });
  const auto repair = [](Assembler &as, const Registers &r) {
    Xbyak::Label isRight;
    as.jz(isRight, Assembler::T_SHORT);
    as.vdivps(r.result, r.b, r.c);
    as.L(isRight);
  };
  return {ScalarType::F32, block.update({quotient, x, y}, repair)};
}

} // namespace postfuse::cpu
