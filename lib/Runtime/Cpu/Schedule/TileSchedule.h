// Chooses how the loops of a map or a reduce kernel become a grid of tiles.

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_TILESCHEDULE_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_TILESCHEDULE_H

#include "Runtime/Cpu/Schedule/Tile.h"

namespace postfuse::cpu {

struct TileSchedule {
  /// Its terms are those of loadsAndStores().
  Grid grid;
  Tiling tiling;
  int workers = 1;
  /// A map: whether the outputs are too large to be worth caching.
  bool streaming = false;
  /// A reduce kernel: whether its reduced loops are the columns or the rows.
  bool reducesColumns = false;
  /// If it reduces the rows, and also folds runs of neighbouring columns into
  /// one result, the loop over those. A norm of groups with its channels last
  /// does.
  std::optional<Loop> results;
  /// If its float sums are long, the terms in a block of them: whole tiles.
  int64_t sumBlock = 0;

  /// The columns that make one result, if the rows are reduced.
  int64_t fold() const {
    return results ? grid.columns.extent / results->extent : 1;
  }
  /// Whether each result of a reduce kernel takes one term after the other.
  bool takesTermsInOrder() const { return !reducesColumns && !results; }
};

/// The kernel has at least one index.
TileSchedule scheduleMap(const Kernel &kernel, const Target &target,
                         int workers);

/// The loops that are not reduced have at least one index. The order of the
/// reductions does not depend on the workers or on the outermost extent.
TileSchedule scheduleReduce(const Kernel &kernel, const Target &target,
                            int workers);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_TILESCHEDULE_H
