// A position says where a kernel's loops stand in a tensor. It has one index
// map per axis of a shape, which has as many elements as the tensor but need
// not be the tensor's own. So a reshape leaves a position as it is, and axes
// are split only when, and only as finely as, an op or a layout tells them
// apart.
//
// The functions here decline where no index map can express the answer.

#ifndef POSTFUSE_ANALYSIS_POSITION_H
#define POSTFUSE_ANALYSIS_POSITION_H

#include "Analysis/Legal.h"
#include "Core/Index/Layout.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Sequence.h"

namespace postfuse {

struct Position {
  Shape shape;
  std::vector<IndexMap> coordinates;
  /// Zero, with guards that hold where the loops stand inside the tensor.
  IndexMap bounds;

  /// The position whose bounds are the guards of its `coordinates`.
  static Position of(const Shape &shape,
                     const std::vector<IndexMap> &coordinates);

  /// Adds an innermost axis.
  void append(const Size &extent, const IndexMap &coordinate);
  /// The number of the element in row-major order. Positions in one tensor are
  /// the same if this is.
  IndexMap flat() const;
};

/// The operations on index maps that depend on the extents of the loops.
///
/// The kernel's own loops come first. After them, each gather has an *indirect*
/// loop that stands for the index that it computes. So a position in its data
/// goes through views and layouts like any other.
class LoopNest {
public:
  explicit LoopNest(Shape extents)
      : loopExtents(std::move(extents)), ownCount(loopExtents.size()) {}

  const Shape &extents() const { return loopExtents; }
  std::span<const Size> ownExtents() const {
    return std::span(loopExtents).first(ownCount);
  }
  auto indirectLoops() const {
    return llvm::seq<unsigned>(ownCount, loopExtents.size());
  }

  /// Gives the number of the new loop.
  Legal<unsigned> addIndirectLoop(const Size &extent);
  void removeIndirectLoop() { loopExtents.pop_back(); }
  /// The last indirect loop that `map` uses, if any.
  std::optional<unsigned> findIndirectLoop(const IndexMap &map) const;

  IndexMap loop(unsigned axis) const {
    return IndexMap::loop(axis, loopExtents[axis]);
  }

  Legal<Division> divide(const IndexMap &map, const Size &divisor) const;
  /// `map`, guarded so that it is a coordinate on an axis of `extent`.
  Legal<IndexMap> confine(const IndexMap &map, const Size &extent) const;

  /// The same position, on the axes of `shape`.
  Legal<Position> regroup(const Position &position, const Shape &shape) const;
  /// The same, but an axis for which `joinsNext` holds may stay merged with the
  /// next one. It then has extent 1, and the next has the extent of both.
  Legal<Position> regroup(const Position &position, const Shape &shape,
                          llvm::function_ref<bool(size_t)> joinsNext) const;

  /// The offset in memory of `position` in a tensor of `shape`, whose `layout`
  /// pads that to `padded`.
  Legal<IndexMap> offset(const Position &position, const Shape &shape,
                         const Layout &layout, const Shape &padded) const;

private:
  Shape loopExtents;
  unsigned ownCount;
};

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_POSITION_H
