#ifndef POSTFUSE_TOSPIRV_EMITTER_SWEEP_H
#define POSTFUSE_TOSPIRV_EMITTER_SWEEP_H

#include "ToSPIRV/Emitter/Space.h"

namespace postfuse::shader {

/// Deals the runs of a tile out to the invocations of a workgroup. The tile has
/// `lines` indices of the dimension `across`, and each line has `length`
/// indices of the run's dimension. All counts are powers of two.
struct Sweep {
  /// Where a run starts in the tile.
  struct Position {
    Value line;
    Value offset;
  };
  using Visitor = std::function<void(std::span<const Position>)>;

  /// Visits the runs of this invocation, `batch` at a time.
  void visit(Shader &shader, unsigned batch, const Visitor &visitor) const;
  /// All runs of this invocation, for straight code. If there are more
  /// invocations than runs, several get the same.
  std::vector<Position> positions(Shader &shader) const;
  /// The constant way from an invocation's first run to its run `number`.
  Position distance(Shader &shader, unsigned number) const;
  /// Whether this invocation is the first to get its runs.
  Value isOwner(Shader &shader) const;
  std::vector<Point> points(const Point &corner,
                            std::span<const Position> positions) const;

  Run run;
  unsigned length = 1;
  unsigned across = 0;
  unsigned lines = 1;
  /// Whether neighbouring invocations take neighbouring lines, and not runs.
  bool linesFirst = false;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_SWEEP_H
