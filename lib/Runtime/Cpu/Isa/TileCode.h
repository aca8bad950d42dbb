// The one emitter: machine code that runs a scalar program over a tile of rows
// and columns, with the vectors along the columns. Maps, the passes of a
// reduction, the packing of a contraction's operands and its chain all use it.

#ifndef POSTFUSE_RUNTIME_CPU_ISA_TILECODE_H
#define POSTFUSE_RUNTIME_CPU_ISA_TILECODE_H

#include "Core/Scalar/Reductions.h"

#include <cstddef>
#include <optional>

namespace postfuse::cpu {

/// All that the code depends on. Extents and strides are not in it.
struct TileCode {
  struct Operand {
    /// At least a byte wide.
    ElementType type = ElementType::F32;
    /// Whether a row has one element, and not one for each column.
    bool uniform = false;
    /// Whether the cursor's `rowStep` is the address of one step for each row.
    bool hasRowTable = false;
    /// Whether all rows are one and the same, which no store changes.
    bool isSameInAllRows = false;
    /// Whether it is the sums in a microkernel's registers, and has no cursor.
    bool isSums = false;
    /// If not 0, short rows fetch the memory that lies this far past them.
    int32_t bytesAhead = 0;

    bool movesWithRows() const { return !isSameInAllRows && !isSums; }
  };

  /// What a Load or a Gather reads: an operand, some bytes past its address.
  struct Load {
    uint32_t operand;
    int32_t displacement = 0;
  };

  /// The loads, and then the stores.
  std::vector<Operand> operands;
  /// The operand of a Gather is in bytes, and is added to the address as it is.
  /// If it varies along a row, the load is uniform and at most 32 bits wide.
  Program program;
  /// By the immediate of the instruction.
  std::vector<Load> loads;
  /// The value of each store. A uniform store takes a value that is the same
  /// all along the row, or else a reduction along it, which nothing else uses,
  /// and which is combined with the element that is there.
  std::vector<ValueId> stored;
  /// The columns that are left after the whole vectors, if any are.
  int tail = 0;
  /// The whole vectors in a row, if the code is only for that many. It then has
  /// no loop over the columns, and keeps in registers what all rows share. Such
  /// a program has no Gather, and no uniform store but of a reduction.
  std::optional<int> vectors;
};

/// Where the first row of an operand is, and the bytes from one to the next.
struct Cursor {
  std::byte *address;
  int64_t rowStep;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_TILECODE_H
