#ifndef POSTFUSE_RUNTIME_CPU_X86_VECTORBLOCK_H
#define POSTFUSE_RUNTIME_CPU_X86_VECTORBLOCK_H

#include "Runtime/Cpu/X86/Assembler.h"

#include <optional>

namespace postfuse::cpu {

/// A virtual vector register, assigned once.
struct Vector {
  int id = -1;

  bool operator==(const Vector &) const = default;
};

/// The registers that one step was given. The result may be an input's.
struct Registers {
  VectorRegister result, a, b, c;
};

/// Straight-line code over as many vectors as it likes. assemble() drops the
/// steps that nothing needs, gives registers to the rest, and spills the value
/// whose next use is furthest away when they run out.
class VectorBlock {
public:
  using Emit = std::function<void(Assembler &, const Registers &)>;
  using Inputs = std::initializer_list<Vector>;

  /// `spillArea` points to the routine's spill area. The last `reserved`
  /// registers are not the block's to use.
  VectorBlock(Assembler &assembler, const Xbyak::Reg64 &spillArea,
              int reserved = 0)
      : assembler(assembler), spillArea(spillArea), reserved(reserved) {}

  const Target &target() const { return assembler.target; }

  /// A step that writes `result`, after its last read of an input.
  Vector compute(Inputs inputs, Emit emit);
  /// A step that finds its first input in `result` and changes it there.
  Vector update(Inputs inputs, Emit emit);
  /// `a * b + c` on F32, in the register of an input that is not used again.
  Vector multiplyAdd(Vector a, Vector b, Vector c);
  /// A step with no result, which is always kept.
  void effect(Inputs inputs, Emit emit);

  /// The vector that register `index` holds when the block starts.
  Vector inRegister(int index);
  /// A vector that is loaded from `address` whenever it is needed.
  Vector inMemory(const Xbyak::Address &address);
  /// The same, if it is there before the block runs and no turn changes it.
  Vector invariant(const Xbyak::Address &address);
  template <typename Number> Vector splat(Number value) {
    return invariant(assembler.splat(value));
  }
  /// A vector whose 32-bit lanes are `valueOf(0)`, `valueOf(1)` and so on.
  Vector tabulate(const std::function<int32_t(int)> &valueOf);

  /// Room for a vector that outlives this block.
  Xbyak::RegExp allocateSlot() { return spillArea + assembler.allocateSpill(); }
  Vector load(const Xbyak::RegExp &slot);
  void store(const Xbyak::RegExp &slot, Vector value);

  void assemble();
  /// The same for the body of a loop, which starts at `turn`. Registers that
  /// the steps can spare are loaded with invariants before that.
  void assembleLoop(Xbyak::Label &turn);

private:
  class Allocator;

  struct Step {
    enum Kind : uint8_t { Compute, Update, UpdateAny, Effect } kind;
    uint8_t inputCount;
    std::array<Vector, 3> operands;
    Vector result;
    Emit emit;

    std::span<const Vector> inputs() const {
      return std::span(operands).first(inputCount);
    }
  };

  Vector append(Step::Kind kind, Inputs inputs, Emit emit);

  Assembler &assembler;
  Xbyak::Reg64 spillArea;
  int reserved;
  std::vector<Step> steps;
  /// For each vector, where it is in memory, if anywhere.
  std::vector<std::optional<Xbyak::Address>> addresses;
  std::vector<Vector> invariants;
  /// Registers, and the vectors that they start with.
  std::vector<std::pair<int, Vector>> given;
};

} // namespace postfuse::cpu

/// The Emit for one instruction, as in `X86_STEP(vaddps(r.result, r.a, r.b))`.
/// The instruction may name the assembler `as` and the registers `r`.
#define X86_STEP(...)                                                          \
  [=](::postfuse::cpu::Assembler &as, const ::postfuse::cpu::Registers &r) {   \
    as.__VA_ARGS__;                                                            \
  }

#endif // POSTFUSE_RUNTIME_CPU_X86_VECTORBLOCK_H
