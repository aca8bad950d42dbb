#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_TILEPROGRAM_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_TILEPROGRAM_H

#include "Core/Scalar/ProgramBuilder.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Scratch.h"
#include "Runtime/Cpu/Schedule/Tile.h"

namespace postfuse::cpu {

/// An integer operand of a product as an I32, given as a load gives it.
Scalar integerValue(Scalar carrier, ElementType type);

/// A scalar program and its operands, as they are put together.
class TileRecipe {
public:
  using Replace = std::function<std::optional<Scalar>(ValueId)>;

  Scalar load(TileOperand operand);
  /// A Gather as TileCode has it, of an operand that is always in place.
  Scalar gather(TileOperand operand, Scalar bytes);
  void store(TileOperand operand, Scalar value);

  /// Whether `value` is the same all along a row.
  bool isUniform(Scalar value) const;
  /// Copies what `results` need of the program of `kernel`, whose accesses are
  /// in `grid` from number `first` on, and gives their new values. `replace` is
  /// asked first for each instruction, and must answer for reductions and the
  /// sums of a contraction.
  std::vector<Scalar> include(const Kernel &kernel, const Grid &grid,
                              size_t first, std::span<const ValueId> results,
                              const Replace &replace);
  /// The same for all stores of `kernel`, which it adds too.
  void includeKernel(const Kernel &kernel, const Grid &grid, size_t first,
                     const std::function<Scalar(Primitive)> &sum = nullptr);

  ProgramBuilder builder;
  /// Whether the stores may bypass the caches.
  bool streaming = false;
  /// The local array that a microkernel could hand over in its registers.
  std::optional<unsigned> sums;

private:
  friend class TileProgram;
  std::vector<TileOperand> loads, stores;
  std::vector<ValueId> stored;
  /// What isUniform() has found so far, by value.
  mutable std::vector<bool> uniform;
};

/// The addresses that a tile program works with.
struct Memory {
  std::byte *const *buffers;
  std::byte *const *locals;
  std::byte *scratch;
};

/// Runs a scalar program over tiles, for operands with any index map. Those
/// that the generated code cannot reach in place pass through scratch memory.
class TileProgram {
public:
  TileProgram(CodeCache &cache, ScratchLayout &scratch, TileRecipe recipe,
              const Tiling &tiling);

  void run(const Memory &memory, const Tile &tile) const;

  // A microkernel may run the program in the place of a routine.

  /// Whether one does, which needs `TileRecipe::sums`.
  bool isForMicrokernel() const { return onSums.has_value(); }
  /// The code for a strip of that many columns.
  TileCode codeOnSums(int64_t columns, int lanes) const;
  /// The cursors for the strip of `tile` that starts `column` columns into it.
  Cursor *openStrip(const Memory &memory, const Tile &tile,
                    int64_t column) const;

private:
  /// The bytes that each index adds to an operand's address.
  struct Strides {
    int64_t base, outer, row, column;
  };

  /// An operand, and the way between it and the code.
  struct Port {
    TileOperand operand;
    bool isStore;
    TileCode::Operand code;
    int64_t width;
    /// Whether every tile is in place.
    bool alwaysDirect = false;
    /// If it is, and all of its terms are linear. Most operands are.
    std::optional<Strides> strides;
    /// The bytes from each row to the next, if the code looks them up.
    std::vector<int64_t> rowSteps;
    /// Whether tiles with consecutive columns still pass through the stage.
    bool alwaysStaged = false;
    Region<> stage;
    /// 0 if one row of the stage serves all.
    int64_t stageRowBytes = 0;
    std::unique_ptr<Mover> mover;
  };

  Port makePort(CodeCache &cache, ScratchLayout &scratch, TileOperand operand,
                bool isStore, bool streaming) const;
  Port makeFlagPort(const CodeCache &cache, ScratchLayout &scratch,
                    TileOperand flag, bool uniform) const;
  static void raise(const Port &port, const Memory &memory, const Tile &tile);
  static Corner cornerOf(const TileOperand &operand, const Memory &memory,
                         const Tile &tile);
  static std::optional<Cursor>
  findInPlace(const Port &port, const Corner &corner, const Tile &tile);
  static Cursor open(const Port &port, const Memory &memory, const Tile &tile);
  static void close(const Port &port, const Memory &memory, const Tile &tile);
  bool tryMoveOnly(CodeCache &cache, const TileRecipe &recipe,
                   const Program &program);
  bool hasShortRows(const Program &program, bool mayBeOnSums,
                    const Target &target) const;
  void generateRoutines(CodeCache &cache, ScratchLayout &scratch, TileCode code,
                        std::optional<unsigned> sums);
  Cursor *openAll(const Memory &memory, const Tile &tile) const;

  Tiling tiling;
  /// The loads, and then the stores.
  std::vector<Port> ports;

  /// The stores that need close().
  std::vector<size_t> stagedStores;
  /// For tiles that have all their columns, and for the others.
  SharedRoutine routine, lastRoutine;
  /// Takes their place if a microkernel runs the program.
  std::optional<TileCode> onSums;
  /// Takes the place of the routine if the program only copies.
  std::unique_ptr<Mover> onlyMover;
  Region<Cursor> cursors;
  Region<> spills;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_TILEPROGRAM_H
