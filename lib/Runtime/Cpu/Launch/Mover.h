// Generated code reads and writes only rows of consecutive elements. A mover
// copies a tile between any two index maps, at the elements' own width: between
// a tensor and scratch memory, or between two tensors when nothing is computed.

#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_MOVER_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_MOVER_H

#include "Core/Scalar/ElementType.h"
#include "Runtime/Cpu/CodeCache.h"
#include "Runtime/Cpu/Schedule/Term.h"

namespace postfuse::cpu {

/// The least that the vector movers take from memory at once.
inline constexpr int64_t shuffleBytes = 16;

/// What is known about a move before it happens.
struct Route {
  struct Side {
    ElementType type;
    Term rows, columns;
  };

  /// They have the same width, or one is 4 bits wide and the other 8.
  Side from, to;
  /// The extents of the two loops.
  int64_t rows, columns;
  /// Tiles start at multiples of this, and only the last one is narrower.
  int64_t tileColumns;
  /// Whether to write past the caches, where that is possible.
  bool streaming = false;
};

/// Where a tile starts on one side. `offset` is in elements, and is what the
/// side's two terms are added to.
struct Corner {
  std::byte *buffer;
  int64_t offset;
  int64_t row, column;
};

class Mover {
public:
  virtual ~Mover() = default;

  /// Reads zeros where `from` is outside, and writes nothing where `to` is.
  /// Neither corner's own offset is outside.
  virtual void move(const Corner &from, const Corner &to, int64_t rows,
                    int64_t columns) const = 0;
};

/// The first of the four below that applies.
std::unique_ptr<Mover> makeMover(CodeCache &cache, const Route &route);

/// Turns squares in registers, if one side is contiguous along the rows and the
/// other along the columns.
std::unique_ptr<Mover> makeTransposer(const Route &route);
/// The next, on a few rows at a time, if one side interleaves those.
std::unique_ptr<Mover> makeRowGrouper(CodeCache &cache, const Route &route);
/// Shuffles bytes in registers, if the columns have a short, repeating pattern.
std::unique_ptr<Mover> makePermuter(CodeCache &cache, const Route &route);
/// Copies run by run. Always applies.
std::unique_ptr<Mover> makeCopier(const Route &route);

/// Writes the offsets of `from`, and not the elements there, to consecutive
/// columns of S32 or S64.
std::unique_ptr<Mover> makeOffsetWriter(const Route &route);

/// Whether makeTransposer() would take runs of these lengths.
bool isWorthTransposing(ElementType type, int64_t rowRun, int64_t columnRun);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_MOVER_H
