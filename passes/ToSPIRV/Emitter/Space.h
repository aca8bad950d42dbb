// A kernel may have any number of loops, but a shader wants to tile just a few
// dimensions. So loops are grouped: the index of a dimension counts through all
// of its loops, like an offset in a dense tensor. A transposition from NCHW to
// NHWC has the dimensions {c} and {w, h, n}; a contraction has rows, columns,
// batch and depth.

#ifndef POSTFUSE_TOSPIRV_EMITTER_SPACE_H
#define POSTFUSE_TOSPIRV_EMITTER_SPACE_H

#include "Core/Plan/Kernel.h"
#include "ToSPIRV/Emitter/Shader.h"

namespace postfuse::shader {

/// Numbers of loops, the innermost first.
using Loops = std::vector<unsigned>;

Loops keptLoops(const Kernel &kernel);
Loops reducedLoops(const Kernel &kernel);
Size extentOf(const Kernel &kernel, const Loops &loops);

/// Orders `loops` as the memory behind `map` is ordered. Those that do not move
/// in it come last.
Loops inMemoryOrder(const Kernel &kernel, Loops loops, const IndexMap &map);
/// The loop that takes the smallest steps through `map`, if any moves in it.
std::optional<unsigned> innermostLoop(const Kernel &kernel,
                                      const IndexMap &map);
/// A guess at the bits that `access` moves, each element counted once.
int64_t trafficOf(const Kernel &kernel, const Access &access);
/// The store that moves the most, or null if there is none.
const Access *mainStore(const Kernel &kernel);

struct Dimension {
  Loops loops;
  Size extent;
  /// Whether loads give zeros past its end, and not just any value.
  bool padded = false;
};

/// An index of a dimension.
struct Coordinate {
  Value index;
  /// Whether it can lie past the end, in a tile that sticks out.
  bool mayExceed = false;
};

/// A coordinate in each dimension.
struct Point : std::vector<Coordinate> {
  Point moved(unsigned dimension, const Operand &distance) const;
};

/// The indices that one invocation takes together: from a point, `count` in a
/// row along one dimension. The count is a power of two, and the first index is
/// a multiple of it.
struct Run {
  unsigned dimension = 0;
  unsigned count = 1;
};

/// The dimensions that the loops of a kernel are grouped into.
struct Space {
  Space(Shader &shader, const Kernel &kernel, const std::vector<Loops> &groups);

  /// `index`, which starts a tile of `tile` indices.
  Coordinate inTile(unsigned dimension, const Value &index, int64_t tile) const;
  /// Whether the coordinate of `point` in `dimension` lies before the end.
  Value contains(const Point &point, unsigned dimension) const;

  /// Launches a workgroup for each tile of the dimensions in `tiles`, the first
  /// varying fastest. `body` gets its corner, which is 0 in other dimensions.
  void launch(unsigned invocations,
              const std::vector<std::pair<unsigned, int64_t>> &tiles,
              const std::function<void(const Point &)> &body) const;

  Shader &shader;
  const Kernel &kernel;
  std::vector<Dimension> dimensions;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_EMITTER_SPACE_H
