#ifndef POSTFUSE_RUNTIME_CPU_TILEDRUNS_H
#define POSTFUSE_RUNTIME_CPU_TILEDRUNS_H

#include "Runtime/Cpu/Binding.h"
#include "Runtime/Cpu/Launch/GroupLaunch.h"
#include "Runtime/Execution/KernelTable.h"

namespace postfuse::cpu {

/// Consecutive steps of a call that run tile by tile.
struct TiledRun {
  /// Among the steps that run in each call.
  unsigned first, last;
  /// Equal runs, as those of repeated layers, share it.
  std::shared_ptr<const GroupLaunch> launch;
  /// The plan's number for each of its buffers.
  std::vector<unsigned> buffers;
  /// The packed weights of each step, or null.
  std::vector<std::byte *> weights;
  /// The temporaries that need no memory outside the launch.
  std::vector<unsigned> locals;
  /// Takes the place of `launch` if the first of two steps is a copy that the
  /// second can do without (see Forward.h).
  std::shared_ptr<const Launch> forwarded;
};

/// The runs that together gain the most, in order.
std::vector<TiledRun> findTiledRuns(Machine &machine,
                                    const Constants &constants,
                                    const ResolvedPlan &resolved);

/// The lifetimes of the temporaries that are left. The steps of a run overlap
/// in time, so all of them need what any does.
std::vector<Lifetime> lifetimesWith(std::span<const TiledRun> runs,
                                    const KernelTable &table);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_TILEDRUNS_H
