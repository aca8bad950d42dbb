#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_TILE_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_TILE_H

#include "Runtime/Cpu/Schedule/Loop.h"
#include "Runtime/Cpu/Schedule/Target.h"

namespace postfuse::cpu {

/// Elements that a tile program reads or writes.
struct TileOperand {
  ElementType type;
  /// Whether `buffer` numbers one of the caller's own arrays, which holds only
  /// the tile at hand, and not a buffer of the plan.
  bool local;
  unsigned buffer;
  int64_t base;
  Term outer, rows, columns;
  bool isFlag = false;

  /// `access`, which is number `index` in the loops of `grid`.
  static TileOperand of(const Access &access, const Grid &grid, size_t index);
  static TileOperand inLocal(unsigned number, ElementType type,
                             int64_t rowStride, int64_t columnStride);
};

/// Whether two operands are always the same short way apart.
bool movesWith(const TileOperand &one, const TileOperand &other);

/// Whether generated code can step through such rows by itself.
bool isReachable(const Term &rows, int64_t extent);

/// The extents of the rows and columns, and those of the largest tile. A tile
/// starts at any row, and at a multiple of `tileColumns`, which is all of the
/// columns or a whole number of vectors.
struct Tiling {
  int64_t rows, columns;
  int64_t tileRows, tileColumns;
};

/// A block of a grid. It is not empty.
struct Tile {
  int64_t outer;
  int64_t row, rows;
  int64_t column, columns;
};

/// Whether runs of these lengths are moved by transposing squares in registers.
inline bool isWorthTransposing(ElementType type, int64_t rowRun,
                               int64_t columnRun) {
  return std::min(rowRun, columnRun) * bitWidth(type) >= 8 * shuffleBytes;
}

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_TILE_H
