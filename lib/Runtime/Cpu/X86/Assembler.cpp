#include "Runtime/Cpu/X86/Assembler.h"

#include "Core/Support/Error.h"
#include "Runtime/Cpu/Isa/CodeObserver.h"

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
  return hasAvx512(target) ? Xbyak::Zmm(index) : Xbyak::Ymm(index);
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
  spillBytes += target.vectorBytes;
  return spillBytes - target.vectorBytes;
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

SharedRoutine assemble(CodeCache &cache, const CodeKey &key,
                       const std::function<void(Assembler &)> &write) {
  return cache.get(key, [&] {
    try {
      Assembler assembler(cache.target());
      write(assembler);
      // Finishing resolves the jumps, and appends the constants.
      const size_t instructionBytes = assembler.getSize();
      SharedRoutine routine = assembler.finish();
      CodeObserver::notify({assembler.getCode(), instructionBytes});
      return routine;
    } catch (const Xbyak::Error &error) {
      fail("cannot generate x86 code: ", error.what());
    }
  });
}

} // namespace postfuse::cpu
