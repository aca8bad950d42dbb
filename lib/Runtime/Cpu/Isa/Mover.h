// Generated code reads and writes only rows of consecutive elements. A mover
// copies a tile between any two index maps, at the elements' own width: between
// a tensor and scratch memory, or between two tensors when nothing is computed.

#ifndef POSTFUSE_RUNTIME_CPU_ISA_MOVER_H
#define POSTFUSE_RUNTIME_CPU_ISA_MOVER_H

#include "Core/Scalar/ElementType.h"
#include "Runtime/Cpu/Schedule/Term.h"

namespace postfuse::cpu {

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
  /// Whether to write the offsets of `from`, and not the elements there, to
  /// consecutive columns of S32 or S64.
  bool writesOffsets = false;
  /// Whether `to` is a worker's own memory, which it has used a moment ago.
  bool isTargetNear = false;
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

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_MOVER_H
