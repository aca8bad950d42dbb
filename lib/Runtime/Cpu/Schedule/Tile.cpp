#include "Runtime/Cpu/Schedule/Tile.h"

namespace postfuse::cpu {

bool movesWith(const TileOperand &one, const TileOperand &other) {
  // In bytes, this fits in 32 bits with room to spare.
  constexpr int64_t farthest = 1 << 27;
  const auto motionOf = [](const TileOperand &operand) {
    return std::tie(operand.type, operand.local, operand.buffer, operand.outer,
                    operand.rows, operand.columns);
  };
  return motionOf(one) == motionOf(other) &&
         std::abs(one.base - other.base) < farthest;
}

bool isReachable(const Term &rows, int64_t extent) {
  // Uneven rows get a table of steps up to this many, and a stage beyond.
  constexpr int64_t maxRowTable = 1 << 16;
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
