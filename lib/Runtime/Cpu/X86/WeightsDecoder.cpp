#include "Runtime/Cpu/X86/WeightsDecoder.h"

#include "Core/Support/Error.h"

namespace postfuse::cpu {
namespace {

using enum ElementType;

/// Whether 4-bit weights are looked up in a vector of their 16 values. Rounding
/// to bf16 needs the register that would hold it.
bool looksUpNibbles(const PanelFormat &format, const Target &target) {
  return hasAvx512(target) && format.dot == Dot::F32 &&
         bitWidth(format.stored) == 4 && format.dequantizedType != BF16;
}

class Decoder {
public:
  Decoder(Assembler &as, const PanelFormat &format, const VectorRegister &value,
          const VectorRegister &temporary)
      : as(as), format(format), value(value), temporary(temporary),
        half(lowPart(value, as.target.vectorBytes / 2)) {}

  void loadFloats(const Xbyak::Address &stored);
  void loadIntegers(const Xbyak::Address &stored);
  void loadNibbles(const Xbyak::Address &stored, int step);
  void lookUpNibbles(const Xbyak::Address &stored, int step);
  void convertIntegers();
  void dequantize(Xbyak::RegExp parameters);

private:
  Assembler &as;
  const PanelFormat &format;
  const VectorRegister &value, &temporary;
  /// The part of `value` that holds as many f16 as it has lanes.
  const Xbyak::Xmm half;
};

void Decoder::loadFloats(const Xbyak::Address &stored) {
  const Xbyak::Xmm carry = lowPart(temporary, half.getBit() / 8);
  switch (format.stored) {
  case BF16:
    as.vpmovzxwd(value, stored);
    return as.vpslld(value, value, 16);
  case F16:
    return as.vcvtph2ps(value, stored);
  case E5M2: // The upper byte of an f16.
    as.vpmovzxbw(half, stored);
    as.vpsllw(half, half, 8);
    return as.vcvtph2ps(value, half);
  case E4M3:
    // An e4m3 is an f16 that is 256 times too small and lacks the top bit of
    // the exponent. Only NaN, which is all ones, carries into that bit.
    as.vpmovsxbw(half, stored);
    as.vpsllw(half, half, 7);
    as.vandps(half, half, as.splat<uint16_t>(0xBFFF));
    as.vpaddw(carry, half, as.splat<uint16_t>(0x0080));
    as.vandps(carry, carry, as.splat<uint16_t>(0x4000));
    as.vorps(half, half, carry);
    as.vcvtph2ps(value, half);
    return as.vmulps(value, value, as.splat(256.0F));
  default:
    fail("expected weights that have a decoder, got ", nameOf(format.stored));
  }
}

void Decoder::loadIntegers(const Xbyak::Address &stored) {
  const bool isSigned = isSignedInteger(format.stored);
  if (format.dot == Dot::Words)
    return isSigned ? as.vpmovsxbw(value, stored) : as.vpmovzxbw(value, stored);
  if (bitWidth(format.stored) == 8)
    return isSigned ? as.vpmovsxbd(value, stored) : as.vpmovzxbd(value, stored);
  isSigned ? as.vpmovsxwd(value, stored) : as.vpmovzxwd(value, stored);
}

void Decoder::loadNibbles(const Xbyak::Address &stored, int step) {
  const int fieldBits = bitWidth(format.source), position = 4 * step;
  const int above = fieldBits - 4 - position;
  as.vmovups(value, stored);
  if (!isSignedInteger(format.stored)) {
    uint32_t mask = 0;
    for (int bit = 0; bit < 32; bit += fieldBits)
      mask |= 15U << bit;
    if (position != 0)
      as.vpsrld(value, value, position);
    if (position != 28)
      as.vandps(value, value, as.splat(mask));
    return;
  }
  if (above != 0)
    as.vpslld(value, value, above);
  fieldBits == 16 ? as.vpsraw(value, value, 12) : as.vpsrad(value, value, 28);
}

/// A lookup sees only the low four bits of each lane.
void Decoder::lookUpNibbles(const Xbyak::Address &stored, int step) {
  step == 0 ? as.vmovups(value, stored) : as.vpsrld(value, stored, 4 * step);
  as.vpermps(value, value, temporary);
}

void Decoder::convertIntegers() {
  as.vcvtdq2ps(value, value);
  if (format.commonZeroPoint != 0)
    as.vsubps(value, value,
              as.splat(static_cast<float>(format.commonZeroPoint)));
}

void Decoder::dequantize(Xbyak::RegExp parameters) {
  if (format.hasZeroPoint) {
    as.vsubps(value, value, as.ptr[parameters]);
    parameters = parameters + format.columns * sizeof(float);
  }
  if (format.hasScale)
    as.vmulps(value, value, as.ptr[parameters]);

  if (format.dequantizedType == F16) {
    as.vcvtps2ph(half, value, 0);
    as.vcvtph2ps(value, half);
  } else if (format.dequantizedType == BF16) {
    as.vpsrld(temporary, value, 16);
    as.vandps(temporary, temporary, as.splat(1));
    as.vpaddd(value, value, as.splat(0x7FFF));
    as.vpaddd(value, value, temporary);
    as.vandps(value, value, as.splat(0xFFFF0000));
  }
}

} // namespace

void prepareDecoding(Assembler &as, const PanelFormat &format,
                     const VectorRegister &temporary) {
  if (!looksUpNibbles(format, as.target))
    return;
  std::array<float, 16> values;
  for (int bits = 0; bits < std::ssize(values); ++bits)
    values[bits] =
        (format.stored == S4 ? (bits ^ 8) - 8 : bits) - format.commonZeroPoint;
  as.vmovaps(temporary, as.constant(std::as_bytes(std::span(values))));
}

void decodeWeights(Assembler &as, const PanelFormat &format,
                   const VectorRegister &result,
                   const VectorRegister &temporary, const Xbyak::RegExp &unit,
                   int step, const Xbyak::RegExp &parameters) {
  const Xbyak::Address stored = as.ptr[unit];
  if (!format.needsDecoding())
    return as.vmovups(result, stored);
  Decoder decoder(as, format, result, temporary);
  if (isFloat(format.stored))
    return decoder.loadFloats(stored);
  if (looksUpNibbles(format, as.target)) {
    decoder.lookUpNibbles(stored, step);
    return decoder.dequantize(parameters);
  }
  if (bitWidth(format.stored) == 4)
    decoder.loadNibbles(stored, step);
  else
    decoder.loadIntegers(stored);
  if (format.dot != Dot::F32)
    return;
  decoder.convertIntegers();
  decoder.dequantize(parameters);
}

} // namespace postfuse::cpu
