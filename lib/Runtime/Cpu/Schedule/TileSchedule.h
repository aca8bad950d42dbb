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
  /// If it reduces the rows, this many neighbouring columns make one result.
  /// Those are the channels of a group, where a norm has its channels last.
  int64_t fold = 1;
  /// With such columns, the loop over the results.
  std::optional<Loop> results;
  /// If its float sums are long, the terms in a block of them: whole tiles.
  int64_t sumBlock = 0;

  /// Whether each result of a reduce kernel takes one term after the other.
  bool takesTermsInOrder() const { return !reducesColumns && fold == 1; }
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
