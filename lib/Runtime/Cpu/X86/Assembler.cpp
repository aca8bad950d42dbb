#include "Runtime/Cpu/X86/Assembler.h"

#include "Runtime/Cpu/Launch/Memory.h"

namespace postfuse::cpu {
namespace {

/// Code is assembled in ordinary memory; only a Routine is executable.
struct PlainAllocator : Xbyak::Allocator {
  bool useProtect() const override { return false; }
} plainAllocator;

} // namespace

Xbyak::Xmm lowPart(const Xbyak::Xmm &vector, int bytes) {
  if (bytes > 32)
    return Xbyak::Zmm(vector.getIdx());
  if (bytes > 16)
    return Xbyak::Ymm(vector.getIdx());
  return Xbyak::Xmm(vector.getIdx());
}

Assembler::Assembler(const Target &target)
    : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow,
                    &plainAllocator),
      target(target) {
  setDefaultJmpNEAR(true);
}

VectorRegister Assembler::vector(int index) const {
  return target.avx512 ? Xbyak::Zmm(index) : Xbyak::Ymm(index);
}

Xbyak::Address Assembler::constant(std::span<const std::byte> bytes) {
  const auto [entry, added] = poolOffsets.try_emplace(
      {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  if (added) {
    pool.resize(roundUp(pool.size(), bytes.size()));
    entry->second = pool.size();
    pool.insert(pool.end(), bytes.begin(), bytes.end());
  }
  return ptr[rip + poolStart + entry->second];
}

int Assembler::allocateSpill() {
  spillBytes += target.vectorBytes();
  return spillBytes - target.vectorBytes();
}

void Assembler::repeat(const Xbyak::Reg64 &counter,
                       const std::function<void()> &body) {
  Xbyak::Label again;
  L(again);
  body();
  dec(counter);
  jnz(again);
}

void Assembler::leave() {
  vzeroupper();
  ret();
}

SharedRoutine Assembler::finish() {
  align(cacheLineBytes);
  L(poolStart);
  db(reinterpret_cast<const uint8_t *>(pool.data()), pool.size());
  ready();
  return std::make_shared<Routine>(std::span(getCode(), getSize()), spillBytes);
}

} // namespace postfuse::cpu
