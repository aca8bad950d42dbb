// Chooses the tiles in which a run of steps is computed (see TileCut.h).

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_GROUPSCHEDULE_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_GROUPSCHEDULE_H

#include "Core/Plan/TileCut.h"
#include "Runtime/Cpu/Schedule/Target.h"

namespace postfuse::cpu {

/// The rows from `begin` up to `end`.
struct RowRange {
  int64_t begin = 0, end = 0;

  int64_t count() const { return end - begin; }
  bool operator==(const RowRange &) const = default;
};

struct GroupSchedule {
  /// One tile of any matrix.
  struct Tile {
    /// What each member computes.
    std::vector<RowRange> members;
    /// The rows of each link that are written or read.
    std::vector<RowRange> links;
    /// If the worker has just done the tile before: what is left for each
    /// member, and the first rows of each link that are there already.
    std::vector<RowRange> continued;
    std::vector<int64_t> kept;
  };

  TileCut cut;
  std::vector<Tile> tiles;
  int workers = 1;
  /// The bytes that then no longer pass between L2 and the memory behind it,
  /// less the cost of rereading weights and of recomputing rows.
  double gain = 0;
};

/// Whether a worker's share of `bytes` leaves its L2 before it is read again.
inline bool outgrowsCache(double bytes, const Target &target, int workers) {
  return bytes > target.level2Bytes / 4.0 * workers;
}

/// The best schedule for `run`, whose sizes are constant, if any gains.
std::optional<GroupSchedule> scheduleGroup(const StepRun &run,
                                           const Target &target, int workers);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_GROUPSCHEDULE_H
