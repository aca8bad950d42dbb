#ifndef POSTFUSE_GRAPH_WINDOWAXIS_H
#define POSTFUSE_GRAPH_WINDOWAXIS_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace postfuse::graph {

/// How a window slides along one axis. Window `i` has the `size` taps
/// `i * stride + j * dilation - low`.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// The padding before and after the axis.
  int64_t low = 0;
  int64_t high = 0;

  /// How many elements lie from the first tap to the last.
  int64_t span() const { return (size - 1) * dilation + 1; }
  /// The shortest axis that holds a window.
  int64_t leastExtent() const { return span() - low - high; }
  /// How many windows an axis of at least that `extent` holds.
  int64_t countIn(int64_t extent) const {
    return (extent - leastExtent()) / stride + 1;
  }
};

using WindowAxes = llvm::SmallVector<WindowAxis, 3>;

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_WINDOWAXIS_H
