#ifndef POSTFUSE_RUNTIME_CPU_X86_SHORTROWS_H
#define POSTFUSE_RUNTIME_CPU_X86_SHORTROWS_H

#include "Runtime/Cpu/X86/TileValues.h"

namespace postfuse::cpu {

/// Tile code for rows of a known number of vectors: a routine's loop, or the
/// end of a microkernel. The frame's addresses are loaded.
class ShortRows {
public:
  explicit ShortRows(TileFrame &frame);

  /// Computes what is the same in all rows, and keeps what the rows use of it.
  /// It needs no addresses in registers.
  void hoistInvariants();
  /// `rowsLeft` is at least 1.
  void emitLoop(const Xbyak::Reg64 &rowsLeft);
  /// Takes `rows` rows whose sums are in the first registers, row after row.
  void emitOnSums(int rows);

private:
  void fetchAhead(VectorBlock &block) const;
  void emitRow(TileValues &values) const;

  TileFrame &frame;
  const TileAnalysis &code;
  /// In a row, with one that is not full.
  int vectors;
  std::vector<Strip> strips;
};

/// Adds all that the code depends on.
void addToKey(CodeKey &key, const TileCode &code, const Target &target);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_SHORTROWS_H
