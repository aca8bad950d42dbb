#include "Runtime/Cpu/X86/ScalarLanes.h"

namespace postfuse::cpu {
namespace {

/// Lanes in the spill area, where each has an address.
class Parked {
public:
  Parked(VectorBlock &block, ScalarType type)
      : block(&block), type(type), low(block.allocateSlot()),
        high(takesTwoVectors(type) ? block.allocateSlot() : low) {}

  Parked(VectorBlock &block, const Lanes &value) : Parked(block, value.type) {
    block.store(low, value.low);
    if (takesTwoVectors(type))
      block.store(high, value.high);
  }

  Xbyak::RegExp operator[](int lane) const {
    if (!takesTwoVectors(type))
      return low + 4 * lane;
    return (lane % 4 < 2 ? low : high) + 8 * (lane / 4 * 2 + lane % 2);
  }

  Lanes reload() const { return {type, block->load(low), block->load(high)}; }

private:
  VectorBlock *block;
  ScalarType type;
  Xbyak::RegExp low, high;
};

/// Emits `emit(assembler, temporary, lane)` for each lane.
template <typename Emit>
void forEachLane(VectorBlock &block, const Emit &emit) {
  const Vector temporary =
      block.compute({}, X86_STEP(vxorps(r.result, r.result, r.result)));
  block.effect({temporary}, [=](Assembler &as, const Registers &r) {
    for (int lane = 0; lane < as.target.lanes(); ++lane)
      emit(as, lowPart(r.a, sizeof(float)), lane);
  });
}

} // namespace

Lanes emitDivide64(VectorBlock &block, const Lanes &dividend,
                   const Lanes &divisor, bool isSigned) {
  const Parked quotients(block, dividend), divisors(block, divisor);
  forEachLane(block, [=](Assembler &as, const Xbyak::Xmm &, int lane) {
    const Xbyak::Address quotient = as.qword[quotients[lane]];
    const Xbyak::Address by = as.qword[divisors[lane]];
    // The instruction traps on 0, and on -1 under the least value.
    Xbyak::Label done;
    as.cmp(by, 0);
    as.je(done);
    as.mov(as.rax, quotient);
    if (isSigned) {
      as.neg(quotient);
      as.cmp(by, -1);
      as.je(done);
      as.cqo();
      as.idiv(by);
    } else {
      as.xor_(as.edx, as.edx);
      as.div(by);
    }
    as.mov(quotient, as.rax);
    as.L(done);
  });
  return quotients.reload();
}

Lanes emitInt64ToFloat(VectorBlock &block, const Lanes &value,
                       ScalarType type) {
  const Parked integers(block, value), floats(block, type);
  forEachLane(block, [=](Assembler &as, const Xbyak::Xmm &scalar, int lane) {
    as.mov(as.rax, as.qword[integers[lane]]);
    as.vxorps(scalar, scalar, scalar);
    if (type == ScalarType::F64) {
      as.vcvtsi2sd(scalar, scalar, as.rax);
      return as.vmovsd(as.qword[floats[lane]], scalar);
    }
    as.vcvtsi2ss(scalar, scalar, as.rax);
    as.vmovss(as.dword[floats[lane]], scalar);
  });
  return floats.reload();
}

Lanes emitFloatToInt64(VectorBlock &block, const Lanes &value) {
  const Parked floats(block, value), integers(block, ScalarType::I64);
  const bool isDouble = value.type == ScalarType::F64;
  forEachLane(block, [=](Assembler &as, const Xbyak::Xmm &, int lane) {
    isDouble ? as.vcvttsd2si(as.rax, as.qword[floats[lane]])
             : as.vcvttss2si(as.rax, as.dword[floats[lane]]);
    as.mov(as.qword[integers[lane]], as.rax);
  });
  return integers.reload();
}

Lanes emitScalarGather(VectorBlock &block, ElementType type,
                       const Locate &locate, const Lanes &bytes) {
  const Parked offsets(block, bytes), elements(block, carrierOf(type));
  const bool isWide = bytes.type == ScalarType::I64;
  forEachLane(block, [=](Assembler &as, const Xbyak::Xmm &, int lane) {
    isWide ? as.mov(as.rdx, as.qword[offsets[lane]])
           : as.movsxd(as.rdx, as.dword[offsets[lane]]);
    const Xbyak::Address element =
        Xbyak::AddressFrame(bitWidth(type))[locate(as) + as.rdx];
    bitWidth(type) == 32 ? as.mov(as.edx, element) : as.movzx(as.edx, element);
    as.mov(as.dword[elements[lane]], as.edx);
  });
  return elements.reload();
}

} // namespace postfuse::cpu
