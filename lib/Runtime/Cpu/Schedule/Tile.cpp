#include "Runtime/Cpu/Schedule/Tile.h"

namespace postfuse::cpu {

bool isReachable(const Term &rows, int64_t extent) {
  // Uneven rows get a table of steps up to this many, and a stage beyond.
  constexpr int64_t maxRowTable = 4096;
  return rows.isLinear() || (extent <= maxRowTable && !rows.isGuarded());
}

TileOperand TileOperand::of(const Access &access, const Grid &grid,
                            size_t index) {
  return {access.type,
          false,
          access.buffer,
          access.map.base.constant(),
          grid.outer.terms[index],
          grid.rows.terms[index],
          grid.columns.terms[index],
          access.isFlag};
}

TileOperand TileOperand::inLocal(unsigned number, ElementType type,
                                 int64_t rowStride, int64_t columnStride) {
  return {type, true, number, 0, Term(), Term(rowStride), Term(columnStride)};
}

} // namespace postfuse::cpu
