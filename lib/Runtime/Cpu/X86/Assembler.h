#ifndef POSTFUSE_RUNTIME_CPU_X86_ASSEMBLER_H
#define POSTFUSE_RUNTIME_CPU_X86_ASSEMBLER_H

#include "Runtime/Cpu/X86/Features.h"

#include <map>
#include <vector>
#include <xbyak/xbyak.h>

namespace postfuse::cpu {

/// A register of the target's full vector width. Xbyak derives Zmm from Ymm
/// and keeps the width in the value, so this type holds either.
using VectorRegister = Xbyak::Ymm;

/// The low `bytes` of a vector register, but at least 16.
Xbyak::Xmm lowPart(const Xbyak::Xmm &vector, int bytes);

/// Xbyak, with a vector width and a pool of constants. The code must not hold
/// absolute addresses, because finish() moves it.
class Assembler : public Xbyak::CodeGenerator {
public:
  explicit Assembler(const Target &target);

  const Target target;

  VectorRegister vector(int index) const;

  /// A constant in the pool. Equal ones are stored once.
  Xbyak::Address constant(std::span<const std::byte> bytes);
  /// A vector with `value` in each lane.
  template <typename Number> Xbyak::Address splat(Number value) {
    const std::vector lanes(target.vectorBytes / sizeof(Number), value);
    return constant(std::as_bytes(std::span(lanes)));
  }

  /// The offset of room for one more vector in the routine's spill area.
  int allocateSpill();

  /// Emits `do { body } while (--counter)`.
  void repeat(const Xbyak::Reg64 &counter, const std::function<void()> &body);
  /// Returns from the routine.
  void leave();

  SharedRoutine finish();

private:
  Xbyak::Label poolStart;
  std::vector<std::byte> pool;
  std::map<std::string, int> poolOffsets;
  int spillBytes = 0;
};

/// The routine for `key`, which `write` writes if the cache has none.
SharedRoutine assemble(CodeCache &cache, const CodeKey &key,
                       const std::function<void(Assembler &)> &write);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_ASSEMBLER_H
