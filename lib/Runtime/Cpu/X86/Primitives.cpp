#include "Runtime/Cpu/X86/Primitives.h"

#include "Core/Support/Error.h"
#include "Runtime/Cpu/X86/Doubles.h"
#include "Runtime/Cpu/X86/ScalarLanes.h"

#include <bit>
#include <cmath>

namespace postfuse::cpu {
namespace {

using enum Primitive;
using ScalarType::I1, ScalarType::I32, ScalarType::I64;

// Immediates of the rounding instructions.
enum Rounding : uint8_t { ToEven, Down, Up, TowardZero };

/// The immediate of `vshufps` that takes the low halves of four I64.
constexpr uint8_t lowHalves = 0x88;

/// Selects instructions for primitives on the vectors of one block.
class Selector {
public:
  explicit Selector(VectorBlock &block)
      : block(block), avx512(hasAvx512(block.target())) {}

  Lanes select(Primitive primitive, ScalarType type, const Lanes &a,
               const Lanes &b, const Lanes &c);

private:
  Vector unary(Vector a, VectorBlock::Emit emit) {
    return block.compute({a}, std::move(emit));
  }
  Vector binary(Vector a, Vector b, VectorBlock::Emit emit) {
    return block.compute({a, b}, std::move(emit));
  }

  Vector floatArithmetic(Primitive primitive, Vector a, Vector b, Vector c);
  Vector round(Vector a, Rounding rounding);
  Vector floatExtremum(Primitive primitive, const Lanes &a, const Lanes &b);
  Vector bitwise(Primitive primitive, Vector a, Vector b);
  Vector arithmetic32(Primitive primitive, Vector a, const Lanes &b);
  Vector divide32(Vector a, Vector b);
  Vector arithmetic64(Primitive primitive, Vector a, Vector b);
  Lanes integerArithmetic(Primitive primitive, const Lanes &a, const Lanes &b);
  Vector compare(const Comparison &comparison);
  Vector blend(Vector mask, Vector onTrue, Vector onFalse);
  Lanes choose(const Lanes &condition, const Lanes &a, const Lanes &b);
  Lanes widen(Vector lowHalf, Vector highHalf);
  Vector narrow(Vector low, Vector high);

  VectorBlock &block;
  bool avx512;
};

#define UNARY(x, mnemonic) unary(x, X86_STEP(mnemonic(r.result, r.a)))
#define BINARY(x, y, mnemonic)                                                 \
  binary(x, y, X86_STEP(mnemonic(r.result, r.a, r.b)))
#define IMMEDIATE(x, mnemonic, number)                                         \
  unary(x, X86_STEP(mnemonic(r.result, r.a, number)))

Vector Selector::round(Vector a, Rounding rounding) {
  return avx512 ? IMMEDIATE(a, vrndscaleps, rounding)
                : IMMEDIATE(a, vroundps, rounding);
}

Vector Selector::floatArithmetic(Primitive primitive, Vector a, Vector b,
                                 Vector c) {
  switch (primitive) {
  case FAdd:
    return BINARY(a, b, vaddps);
  case FSub:
    return BINARY(a, b, vsubps);
  case FMul:
    return BINARY(a, b, vmulps);
  case FDiv:
    return BINARY(a, b, vdivps);
  case FSqrt:
    return UNARY(a, vsqrtps);
  case FMulAdd:
  case FFusedMulAdd:
    return block.multiplyAdd(a, b, c);
  case FFloor:
    return round(a, Down);
  case FCeil:
    return round(a, Up);
  default:
    return round(a, TowardZero);
  }
}

/// `vminps` and `vmaxps` give their second operand for a NaN and for two zeros.
Vector Selector::floatExtremum(Primitive primitive, const Lanes &a,
                               const Lanes &b) {
  const bool isMax = primitive == FMax;
  const auto extremum = [&](Vector first, Vector second) {
    return isMax ? BINARY(first, second, vmaxps)
                 : BINARY(first, second, vminps);
  };
  if (b.constant) {
    const float bound = std::bit_cast<float>(uint32_t(*b.constant));
    const bool winsAmongZeros = bound == 0 && std::signbit(bound) != isMax;
    if (!std::isnan(bound) && !winsAmongZeros)
      return extremum(b.low, a.low);
    // A digit for each class of floats: 1 keeps it, and 8 gives +0. From the
    // right they are two of NaN, 0, 1, -inf, +inf, negative and positive.
    constexpr uint32_t positivePart = 0x18181811;
    if (winsAmongZeros && isMax && avx512)
      return block.update({a.low, block.splat(positivePart)},
                          X86_STEP(vfixupimmps(r.result, r.a, r.b, 0)));
    if (winsAmongZeros && isMax) // -0 + +0 is +0.
      return BINARY(extremum(b.low, a.low), b.low, vaddps);
  }
  if (avx512) {
    // `vrangeps` orders the zeros, but passes over a NaN.
    const uint8_t order = isMax ? 0b0101 : 0b0100;
    const Vector ordered =
        binary(a.low, b.low, X86_STEP(vrangeps(r.result, r.a, r.b, order)));
    return block.update({ordered, a.low, b.low},
                        [](Assembler &as, const Registers &r) {
                          as.vcmpunordps(as.k1, r.b, r.c);
                          as.vorps(r.result | as.k1, r.b, r.c);
                        });
  }
  // The two orders differ only in those cases, where their union is the NaN or
  // -0. Subtracting the difference of the bits turns that -0 into +0.
  const Vector one = extremum(a.low, b.low), other = extremum(b.low, a.low);
  const Vector either = bitwise(Or, one, other);
  return isMax ? BINARY(either, bitwise(Xor, one, other), vsubps) : either;
}

Vector Selector::bitwise(Primitive primitive, Vector a, Vector b) {
  if (primitive == And)
    return BINARY(a, b, vandps);
  return primitive == Or ? BINARY(a, b, vorps) : BINARY(a, b, vxorps);
}

/// A double holds each I32, and their quotient never rounds up to an integer.
Vector Selector::divide32(Vector a, Vector b) {
  const int half = block.target().vectorBytes / 2;
  const auto quotient = [&](Vector x, Vector y) {
    const auto toDouble = X86_STEP(vcvtdq2pd(r.result, lowPart(r.a, half)));
    return unary(BINARY(unary(x, toDouble), unary(y, toDouble), vdivpd),
                 X86_STEP(vcvttpd2dq(lowPart(r.result, half), r.a)));
  };
  const auto upper = [&](Vector x) {
    return avx512 ? unary(x, X86_STEP(vshuff32x4(r.result, r.a, r.a, 0xEE)))
                  : unary(x, X86_STEP(vperm2f128(r.result, r.a, r.a, 0x11)));
  };
  const Vector low = quotient(a, b), high = quotient(upper(a), upper(b));
  return avx512
             ? binary(low, high, X86_STEP(vshuff32x4(r.result, r.a, r.b, 0x44)))
             : binary(low, high,
                      X86_STEP(vperm2f128(r.result, r.a, r.b, 0x20)));
}

Vector Selector::arithmetic32(Primitive primitive, Vector a, const Lanes &b) {
  const auto amount = static_cast<uint8_t>(b.constant.value_or(0));
  switch (primitive) {
  case Add:
    return BINARY(a, b.low, vpaddd);
  case Sub:
    return BINARY(a, b.low, vpsubd);
  case Mul:
    return BINARY(a, b.low, vpmulld);
  case DivSigned:
    return divide32(a, b.low);
  case MinSigned:
    return BINARY(a, b.low, vpminsd);
  case MaxSigned:
    return BINARY(a, b.low, vpmaxsd);
  case ShiftLeft:
    return b.constant ? IMMEDIATE(a, vpslld, amount)
                      : BINARY(a, b.low, vpsllvd);
  case ShiftRightSigned:
    return b.constant ? IMMEDIATE(a, vpsrad, amount)
                      : BINARY(a, b.low, vpsravd);
  case ShiftRightUnsigned:
    return b.constant ? IMMEDIATE(a, vpsrld, amount)
                      : BINARY(a, b.low, vpsrlvd);
  default:
    return bitwise(primitive, a, b.low);
  }
}

Vector Selector::arithmetic64(Primitive primitive, Vector a, Vector b) {
  switch (primitive) {
  case Add:
    return BINARY(a, b, vpaddq);
  case Sub:
    return BINARY(a, b, vpsubq);
  case Mul: {
    if (avx512)
      return BINARY(a, b, vpmullq);
    const Vector left = BINARY(IMMEDIATE(a, vpsrlq, 32), b, vpmuludq);
    const Vector right = BINARY(a, IMMEDIATE(b, vpsrlq, 32), vpmuludq);
    const Vector cross = IMMEDIATE(BINARY(left, right, vpaddq), vpsllq, 32);
    return BINARY(BINARY(a, b, vpmuludq), cross, vpaddq);
  }
  case MinSigned:
    return blend(compare({LessSigned, I64, a, b}), a, b);
  case MaxSigned:
    return blend(compare({LessSigned, I64, a, b}), b, a);
  case ShiftLeft:
    return BINARY(a, b, vpsllvq);
  case ShiftRightUnsigned:
    return BINARY(a, b, vpsrlvq);
  case ShiftRightSigned: {
    if (avx512)
      return BINARY(a, b, vpsravq);
    const Vector sign = compare({LessSigned, I64, a, block.splat(0)});
    return bitwise(Xor, BINARY(bitwise(Xor, a, sign), b, vpsrlvq), sign);
  }
  default:
    return bitwise(primitive, a, b);
  }
}

Lanes Selector::integerArithmetic(Primitive primitive, const Lanes &a,
                                  const Lanes &b) {
  if (a.type != I64)
    return {a.type, arithmetic32(primitive, a.low, b)};
  if (primitive == DivSigned || primitive == DivUnsigned)
    return emitDivide64(block, a, b, primitive == DivSigned);
  if (primitive == Mul && a.fitsInt32 && b.fitsInt32)
    return {I64, BINARY(a.low, b.low, vpmuldq),
            BINARY(a.high, b.high, vpmuldq)};
  return {I64, arithmetic64(primitive, a.low, b.low),
          arithmetic64(primitive, a.high, b.high)};
}

/// Emits a comparison into a vector on AVX2, or a mask register on AVX-512.
template <typename Result>
void emitComparison(Assembler &as, const Comparison &comparison,
                    const Result &result, const Registers &r) {
  const bool wide = takesTwoVectors(comparison.type);
  const auto compareFloats = [&](uint8_t predicate) {
    wide ? as.vcmppd(result, r.a, r.b, predicate)
         : as.vcmpps(result, r.a, r.b, predicate);
  };
  switch (comparison.primitive) {
  case FEqual:
    return compareFloats(0);
  case FLess:
    return compareFloats(1);
  case FLessEqual:
    return compareFloats(2);
  case Equal:
    return wide ? as.vpcmpeqq(result, r.a, r.b) : as.vpcmpeqd(result, r.a, r.b);
  default:
    return wide ? as.vpcmpgtq(result, r.b, r.a) : as.vpcmpgtd(result, r.b, r.a);
  }
}

Vector Selector::compare(const Comparison &comparison) {
  return binary(comparison.left, comparison.right,
                [=](Assembler &as, const Registers &r) {
                  if (!hasAvx512(as.target))
                    return emitComparison(as, comparison, r.result, r);
                  emitComparison(as, comparison, as.k1, r);
                  if (takesTwoVectors(comparison.type))
                    return as.vpmovm2q(r.result, as.k1);
                  as.vpmovm2d(r.result, as.k1);
                });
}

Vector Selector::blend(Vector mask, Vector onTrue, Vector onFalse) {
  constexpr uint8_t firstChooses = 0xCA;
  if (avx512)
    return block.update({mask, onTrue, onFalse},
                        X86_STEP(vpternlogd(r.result, r.b, r.c, firstChooses)));
  return block.compute({mask, onTrue, onFalse},
                       X86_STEP(vblendvps(r.result, r.c, r.b, r.a)));
}

Lanes Selector::choose(const Lanes &condition, const Lanes &a, const Lanes &b) {
  if (takesTwoVectors(a.type)) {
    const Lanes masks = widen(condition.low, condition.low);
    return {a.type, blend(masks.low, a.low, b.low),
            blend(masks.high, a.high, b.high)};
  }
  if (const std::optional<Comparison> &less = condition.comparison;
      less && less->primitive == FLess) {
    if (less->left == b.low && less->right == a.low)
      return {a.type, BINARY(a.low, b.low, vmaxps)};
    if (less->left == a.low && less->right == b.low)
      return {a.type, BINARY(a.low, b.low, vminps)};
  }
  if (avx512 && condition.comparison) {
    // Nothing between these two steps touches the mask register.
    const Comparison comparison = *condition.comparison;
    block.effect({comparison.left, comparison.right},
                 [=](Assembler &as, const Registers &r) {
                   emitComparison(as, comparison, as.k1, r);
                 });
    return {a.type, binary(b.low, a.low,
                           X86_STEP(vblendmps(r.result | as.k1, r.a, r.b)))};
  }
  if (b.constant == 0)
    return {a.type, bitwise(And, condition.low, a.low)};
  if (a.constant == 0)
    return {a.type, BINARY(condition.low, b.low, vandnps)};
  return {a.type, blend(condition.low, a.low, b.low)};
}

Lanes Selector::widen(Vector lowHalf, Vector highHalf) {
  return {I64, BINARY(lowHalf, highHalf, vpunpckldq),
          BINARY(lowHalf, highHalf, vpunpckhdq)};
}

Vector Selector::narrow(Vector low, Vector high) {
  return binary(low, high, X86_STEP(vshufps(r.result, r.a, r.b, lowHalves)));
}

Lanes Selector::select(Primitive primitive, ScalarType type, const Lanes &a,
                       const Lanes &b, const Lanes &c) {
  const int half = block.target().vectorBytes / 2;
  constexpr ScalarType wide = ScalarType::F64;
  if (type == wide && primitive >= FAdd && primitive <= FTrunc)
    return emitDoubleArithmetic(block, primitive, a, b);
  switch (primitive) {
  case FAdd:
  case FSub:
  case FMul:
  case FDiv:
  case FSqrt:
  case FMulAdd:
  case FFusedMulAdd:
  case FFloor:
  case FCeil:
  case FTrunc:
    return {ScalarType::F32, floatArithmetic(primitive, a.low, b.low, c.low)};
  case FRoundEven:
    return {.type = ScalarType::F32,
            .low = round(a.low, ToEven),
            .unrounded = a.low};
  case FMin:
  case FMax:
    return {ScalarType::F32, floatExtremum(primitive, a, b)};

  case Add:
  case Sub:
  case Mul:
  case DivSigned:
  case DivUnsigned:
  case MinSigned:
  case MaxSigned:
  case And:
  case Or:
  case Xor:
  case ShiftLeft:
  case ShiftRightSigned:
  case ShiftRightUnsigned:
    return integerArithmetic(primitive, a, b);

  case FEqual:
  case FLess:
  case FLessEqual:
  case Equal:
  case LessSigned: {
    const Comparison low{primitive, a.type, a.low, b.low};
    if (!takesTwoVectors(a.type))
      return {.type = I1, .low = compare(low), .comparison = low};
    const Comparison high{primitive, a.type, a.high, b.high};
    return {I1, narrow(compare(low), compare(high))};
  }
  case Select:
    return choose(a, b, c);

  case Bitcast:
    return {type, a.low, a.high};
  case Extend: {
    Lanes extended = widen(a.low, IMMEDIATE(a.low, vpsrad, 31));
    extended.fitsInt32 = true;
    return extended;
  }
  case Truncate:
    return {I32, narrow(a.low, a.high)};
  case FloatToDouble:
    return emitToDouble(block, a);
  case DoubleToFloat:
    return emitFromDouble(block, a, type);
  case IntToFloat:
    if (type == wide)
      return emitToDouble(block, a);
    if (a.type == I64)
      return emitInt64ToFloat(block, a, type);
    return {ScalarType::F32, UNARY(a.low, vcvtdq2ps)};
  case FloatToInt:
    if (a.type == wide)
      return emitFromDouble(block, a, type);
    if (type == I64)
      return emitFloatToInt64(block, a);
    return {I32, a.unrounded ? UNARY(*a.unrounded, vcvtps2dq)
                             : UNARY(a.low, vcvttps2dq)};
  case HalfToFloat: {
    const Vector bits = bitwise(And, a.low, block.splat(0xFFFF));
    const Vector words = a.words.value_or(
        avx512 ? unary(bits, X86_STEP(vpmovdw(lowPart(r.result, half), r.a)))
               : IMMEDIATE(BINARY(bits, bits, vpackusdw), vpermq, 0x08));
    return {ScalarType::F32,
            unary(words, X86_STEP(vcvtph2ps(r.result, lowPart(r.a, half))))};
  }
  case FloatToHalf: {
    const Vector words =
        unary(a.low, X86_STEP(vcvtps2ph(lowPart(r.result, half), r.a, ToEven)));
    return {.type = I32,
            .low =
                unary(words, X86_STEP(vpmovzxwd(r.result, lowPart(r.a, half)))),
            .words = words};
  }

  case Constant:
  case Load:
  case Gather:
  case Accumulator:
  case SourceSum:
  case WeightsSum:
  case ReduceAdd:
  case ReduceMul:
  case ReduceMin:
  case ReduceMax:
    break;
  }
  fail("'", nameOf(primitive), "' has no meaning in this kind of kernel");
}

#undef UNARY
#undef BINARY
#undef IMMEDIATE

} // namespace

Lanes emitConstant(VectorBlock &block, ScalarType type, uint64_t bits) {
  Lanes lanes{.type = type, .constant = bits};
  if (takesTwoVectors(type)) {
    lanes.low = lanes.high = block.splat(bits);
    lanes.fitsInt32 = int64_t(bits) == int32_t(bits);
  } else {
    lanes.low = block.splat(uint32_t(type == I1 ? -bits : bits));
  }
  return lanes;
}

Lanes emitPrimitive(VectorBlock &block, Primitive primitive, ScalarType type,
                    const Lanes &a, const Lanes &b, const Lanes &c) {
  return Selector(block).select(primitive, type, a, b, c);
}

Lanes emitAcrossLanes(VectorBlock &block, Primitive primitive, Lanes value) {
  const bool wide = takesTwoVectors(value.type);
  const auto combineWith = [&](Vector low, Vector high) {
    value = emitPrimitive(block, primitive, value.type, value,
                          {value.type, low, high});
  };
  if (wide)
    combineWith(value.high, value.low);
  for (int distance = block.target().lanes() / 2; distance >= (wide ? 2 : 1);
       distance /= 2) {
    const Vector partners =
        block.tabulate([&](int lane) { return lane ^ distance; });
    const Vector swapped = block.compute({partners, value.low},
                                         X86_STEP(vpermd(r.result, r.a, r.b)));
    combineWith(swapped, swapped);
  }
  return value;
}

} // namespace postfuse::cpu
