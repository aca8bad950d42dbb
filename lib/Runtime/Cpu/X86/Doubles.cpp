#include "Runtime/Cpu/X86/Doubles.h"

#include "Runtime/Cpu/X86/Features.h"
#include "Runtime/Cpu/X86/ScalarLanes.h"

namespace postfuse::cpu {
namespace {

/// The two orders differ only for a NaN and for two zeros, where their union is
/// the NaN or -0. Subtracting the difference of the bits turns that -0 into +0.
Vector doubleExtremum(VectorBlock &block, bool isMax, Vector a, Vector b) {
  const auto pick = [=](Assembler &as, const Registers &r) {
    isMax ? as.vmaxpd(r.result, r.a, r.b) : as.vminpd(r.result, r.a, r.b);
  };
  const Vector one = block.compute({a, b}, pick);
  const Vector other = block.compute({b, a}, pick);
  const Vector either =
      block.compute({one, other}, X86_STEP(vorps(r.result, r.a, r.b)));
  if (!isMax)
    return either;
  const Vector difference =
      block.compute({one, other}, X86_STEP(vxorps(r.result, r.a, r.b)));
  return block.compute({either, difference},
                       X86_STEP(vsubpd(r.result, r.a, r.b)));
}

Vector doubleArithmetic(VectorBlock &block, Primitive primitive, Vector a,
                        Vector b) {
  using enum Primitive;
  switch (primitive) {
  case FAdd:
    return block.compute({a, b}, X86_STEP(vaddpd(r.result, r.a, r.b)));
  case FSub:
    return block.compute({a, b}, X86_STEP(vsubpd(r.result, r.a, r.b)));
  case FMul:
    return block.compute({a, b}, X86_STEP(vmulpd(r.result, r.a, r.b)));
  case FDiv:
    return block.compute({a, b}, X86_STEP(vdivpd(r.result, r.a, r.b)));
  case FSqrt:
    return block.compute({a}, X86_STEP(vsqrtpd(r.result, r.a)));
  case FMin:
  case FMax:
    return doubleExtremum(block, primitive == FMax, a, b);
  default:
    // The four roundings have the order of the instruction's immediates.
    const uint8_t mode =
        static_cast<uint8_t>(primitive) - static_cast<uint8_t>(FRoundEven);
    return hasAvx512(block.target())
               ? block.compute({a}, X86_STEP(vrndscalepd(r.result, r.a, mode)))
               : block.compute({a}, X86_STEP(vroundpd(r.result, r.a, mode)));
  }
}

/// Moves lane `sourceOf(i)` of `value` to each lane `i`.
Vector permuteLanes(VectorBlock &block, Vector value,
                    const std::function<int32_t(int)> &sourceOf) {
  return block.compute({block.tabulate(sourceOf), value},
                       X86_STEP(vpermd(r.result, r.a, r.b)));
}

} // namespace

Lanes emitDoubleArithmetic(VectorBlock &block, Primitive primitive,
                           const Lanes &a, const Lanes &b) {
  return {ScalarType::F64, doubleArithmetic(block, primitive, a.low, b.low),
          doubleArithmetic(block, primitive, a.high, b.high)};
}

Lanes emitToDouble(VectorBlock &block, const Lanes &value) {
  if (value.type == ScalarType::I64) {
    if (!hasAvx512(block.target()))
      return emitInt64ToFloat(block, value, ScalarType::F64);
    const auto convert = X86_STEP(vcvtqq2pd(r.result, r.a));
    return {ScalarType::F64, block.compute({value.low}, convert),
            block.compute({value.high}, convert)};
  }
  const int half = block.target().vectorBytes / 2;
  const auto convert = [=, type = value.type](Assembler &as,
                                              const Registers &r) {
    isFloat(type) ? as.vcvtps2pd(r.result, lowPart(r.a, half))
                  : as.vcvtdq2pd(r.result, lowPart(r.a, half));
  };
  // Two of each four lanes, from the one numbered `first`.
  const auto pairs = [&](int first) {
    const auto sourceOf = [=](int lane) {
      return lane / 2 * 4 + lane % 2 + first;
    };
    return block.compute({permuteLanes(block, value.low, sourceOf)}, convert);
  };
  return {ScalarType::F64, pairs(0), pairs(2)};
}

Lanes emitFromDouble(VectorBlock &block, const Lanes &value, ScalarType type) {
  if (type == ScalarType::I64) {
    if (!hasAvx512(block.target()))
      return emitFloatToInt64(block, value);
    const auto convert = X86_STEP(vcvttpd2qq(r.result, r.a));
    return {type, block.compute({value.low}, convert),
            block.compute({value.high}, convert)};
  }
  const int half = block.target().vectorBytes / 2;
  const auto convert = [=](Assembler &as, const Registers &r) {
    isFloat(type) ? as.vcvtpd2ps(lowPart(r.result, half), r.a)
                  : as.vcvttpd2dq(lowPart(r.result, half), r.a);
  };
  // Each pair of results moves to the start of its four lanes.
  const auto spread = [&](Vector doubles) {
    return permuteLanes(block, block.compute({doubles}, convert),
                        [](int lane) { return lane / 4 * 2 + lane % 2; });
  };
  return {type, block.compute({spread(value.low), spread(value.high)},
                              X86_STEP(vunpcklpd(r.result, r.a, r.b)))};
}

} // namespace postfuse::cpu
