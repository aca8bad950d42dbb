// Where tile code finds its operands, and the values of its program.

#ifndef POSTFUSE_RUNTIME_CPU_X86_TILEVALUES_H
#define POSTFUSE_RUNTIME_CPU_X86_TILEVALUES_H

#include "Runtime/Cpu/X86/Division.h"
#include "Runtime/Cpu/X86/Elements.h"
#include "Runtime/Cpu/X86/TileAnalysis.h"

#include <map>

namespace postfuse::cpu {

/// Lanes that one block leaves for another: in the spill area, or in a register
/// that is reserved for them.
struct Saved {
  Saved(VectorBlock &block, const Lanes &value,
        std::optional<VectorRegister> reserved = std::nullopt);

  void write(VectorBlock &block, const Lanes &value) const;
  /// For a block that also writes them.
  Lanes read(VectorBlock &block) const;
  Lanes readInvariant(VectorBlock &block) const;

  Xbyak::RegExp low, high;
  Lanes facts;
  std::optional<VectorRegister> reserved;
};

/// What the blocks of a routine share.
class TileFrame {
public:
  // Vector code keeps rax and rdx for itself.
  static constexpr Xbyak::Reg64 cursors = Xbyak::util::rdi;
  static constexpr Xbyak::Reg64 spillArea = Xbyak::util::rcx;
  /// The index within a row of any length.
  static constexpr Xbyak::Reg64 column = Xbyak::util::r9;

  TileFrame(Assembler &as, const TileCode &given);

  /// The elements that the code for the end of a row takes.
  int tail() const;
  /// Sets the masks for that from the number of columns, in rdx.
  void emitTailMasks() const;

  /// The registers that hold addresses and that a callee has to keep.
  std::span<const Xbyak::Reg64> calleeSaved() const;
  void loadAddresses() const;
  void storeAddresses() const;
  void emitNextRow() const;

  Locate locate(size_t operand, int vector, int displacement = 0) const;
  Locate locateLoad(ValueId id, int vector) const;

  Assembler &as;
  const TileAnalysis code;
  /// By value and vector, what is computed outside the innermost loop.
  std::map<std::pair<ValueId, int>, Saved> saved;
  /// By divisor.
  std::unordered_map<ValueId, Saved> reciprocals;
  /// The I64 that each gather of a row adds to its address.
  std::unordered_map<ValueId, Saved> rowOffsets;

private:
  std::optional<Xbyak::Reg64> registerOf(size_t operand) const;

  /// The operands whose addresses are in registers.
  std::vector<size_t> inRegisters;
};

/// Vectors of a row that go through the program in lockstep.
struct Strip {
  int first, vectors;
  /// The elements in each.
  int count;
};

/// The values of a program within one block. Loads, constants and saved values
/// are fetched when they are first used, so that they do not hold registers
/// until then.
class TileValues {
public:
  explicit TileValues(TileFrame &frame);

  Lanes get(ValueId id, int vector);
  void set(ValueId id, int vector, const Lanes &value) {
    entryOf(id, vector) = value;
  }
  void compute(ValueId id, int vector);
  /// Saves a value, or the reciprocal of one, for later blocks.
  void keep(ValueId id, int vector);
  void keepReciprocal(ValueId divisor);

  /// Runs the program on a strip, and hands each reduction to `reduce`.
  void emitStrip(const Strip &strip,
                 const std::function<void(ValueId)> &reduce = nullptr);
  /// The partial results of a reduction at the start of a row, and with a
  /// strip.
  Lanes startOf(ValueId reduction);
  Lanes accumulate(ValueId reduction, const Lanes &total, const Strip &strip);
  /// Combines the partial results of each reduction with what is in memory.
  void storeReductions(const std::function<Lanes(ValueId)> &totalOf);
  /// Goes on to the next row within the block.
  void nextRow();

  VectorBlock block;
  /// The elements that a load takes.
  int count;

private:
  const Reciprocal &reciprocalOf(ValueId divisor);
  Lanes fetch(ValueId id, int vector);
  std::optional<Lanes> &entryOf(ValueId id, int vector) {
    return known[id * mostVectors + vector];
  }

  TileFrame &frame;
  const TileAnalysis &code;
  int mostVectors;
  /// By value, and then by vector.
  std::vector<std::optional<Lanes>> known;
  std::unordered_map<ValueId, Reciprocal> reciprocals;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_TILEVALUES_H
