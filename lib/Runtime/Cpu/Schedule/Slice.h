#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_SLICE_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_SLICE_H

#include "Core/Plan/Kernel.h"
#include "Runtime/Cpu/Schedule/Term.h"

namespace postfuse::cpu {

/// A kernel that is cut down to some rows of one matrix (see TileCut.h). Each
/// access gets a buffer of its own, so the one kernel computes any such tile
/// once their addresses have been moved there.
class Slice {
public:
  /// The rows are loop `axis` of `whole`, whose sizes are constant.
  Slice(const Kernel &whole, unsigned axis);

  /// What a buffer of the slice stands for.
  struct Operand {
    /// Its number in the whole kernel. Where that loads offsets and has no
    /// buffer, this holds the tile's offset as an I64.
    unsigned buffer;
    int64_t elementBytes;
    /// What each loop up to the rows adds to its offset.
    std::vector<Term> terms;
    /// Whether it is a contraction's weights, or one of their parameters.
    bool isWeights = false;
  };

  const std::vector<Operand> &operands() const { return parts; }
  /// The offset of `operand` in the tile that starts at `row` of `matrix`.
  int64_t offsetOf(const Operand &operand, int64_t matrix, int64_t row) const;
  Kernel withRows(int64_t rows) const;

private:
  unsigned addOperand(const Access &access);
  void addOrigins();

  Kernel kernel;
  unsigned axis;
  std::vector<int64_t> extents;
  std::vector<Operand> parts;
};

/// A kernel that stores the value of `fill` to the first `count` elements of
/// its buffer.
Kernel fillFirst(const Kernel &fill, int64_t count);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_SLICE_H
