#ifndef POSTFUSE_RUNTIME_CPU_X86_TILEANALYSIS_H
#define POSTFUSE_RUNTIME_CPU_X86_TILEANALYSIS_H

#include "Runtime/Cpu/Schedule/ByteFunctions.h"
#include "Runtime/Cpu/X86/Features.h"

#include <set>

namespace postfuse::cpu {

/// Tile code as it is emitted, and all that is decided before that.
struct TileAnalysis : TileCode {
  TileAnalysis(const TileCode &code, const Target &target);

  const Operand &operandOf(ValueId load) const {
    return operands[loads[program[load].immediate].operand];
  }
  size_t storeOperand(size_t store) const {
    return operands.size() - stored.size() + store;
  }
  /// Whether a value is a gather that moves a whole row.
  bool gathersRow(ValueId id) const {
    return program[id].primitive == Primitive::Gather &&
           !variesByColumn[program[id].operands[0]];
  }
  bool isComputedPerColumn(ValueId id) const {
    const Primitive primitive = program[id].primitive;
    return variesByColumn[id] && primitive != Primitive::Load &&
           !isReduction(primitive) && !gathersRow(id);
  }

  /// By store, an 8-bit type that holds its value.
  std::vector<std::optional<ElementType>> storedBytes;
  /// The values that are looked up, by their one operand.
  std::map<ValueId, ByteTable> tables;
  /// By value.
  std::vector<bool> variesByColumn, variesByRow;
  /// The reductions whose partial results stay in the last registers.
  std::vector<ValueId> inReserved;
  /// The divisions that go through a reciprocal.
  std::set<ValueId> byReciprocal;
  /// The vectors that go through the program in lockstep.
  int interleave;

private:
  void rewriteQuantizers(const Target &target);
  void reserveTotals(const Target &target);
  void chooseReciprocals();
  int chooseInterleave(const Target &target) const;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_TILEANALYSIS_H
