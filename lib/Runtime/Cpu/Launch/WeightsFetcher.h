// While microkernels multiply one block of packed weights, they fetch those
// that come next, at the pace that finishes them in time.
//
// Mostly that is the next block, from its start to its end. But a core gets
// only so much from main memory through one stream. So a product that waits for
// memory fetches a *window* of about a hundred KiB like a comb: a line at each
// of 16 teeth, then the next line at each, and so on.

#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_WEIGHTSFETCHER_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_WEIGHTSFETCHER_H

#include "Runtime/Cpu/Isa/Microkernel.h"
#include "Runtime/Cpu/Launch/Launch.h"
#include "Runtime/Cpu/Launch/PackedWeights.h"
#include "Runtime/Cpu/Schedule/ProductSchedule.h"

namespace postfuse::cpu {

class WeightsFetcher {
public:
  /// The microkernels take `turns` turns for a block of the depth.
  WeightsFetcher(const PanelLayout &layout, const ProductSchedule &schedule,
                 int64_t depth, int64_t turns, const Target &target);

  void configure(Microkernel &kernel) const {
    kernel.prefetchesPerTurn = prefetchesPerTurn;
    kernel.combs = teeth > 1;
  }

  /// The bytes that are fetched first of a share of `tasks` tasks.
  int64_t firstBytes(int64_t tasks) const {
    return windowAt(0, tasks * blocksPerTask).second * blockBytes;
  }

  /// For block `block` of task `task`, counted in a share of `tasks`. It starts
  /// at `here`, and the one after it at `next`. `later` follows the share.
  Microkernel::Fetch plan(const std::byte *here, const std::byte *next,
                          int64_t task, int64_t block, int64_t tasks,
                          std::span<const std::byte> later) const {
    if (teeth > 1)
      return planComb(here, task * blocksPerTask + block, tasks * blocksPerTask,
                      later);
    const bool isLast = task + 1 == tasks && block + 1 == blocksPerTask;
    return {isLast && later.data() ? later.data() : next, step};
  }

private:
  /// The first block and the number of blocks of the window that has `block`.
  std::pair<int64_t, int64_t> windowAt(int64_t block, int64_t blocks) const;
  Microkernel::Fetch planComb(const std::byte *here, int64_t block,
                              int64_t blocks,
                              std::span<const std::byte> later) const;

  int64_t turns, blocksPerTask, blockBytes;
  int64_t blocksPerWindow = 1;
  int prefetchesPerTurn, teeth = 1;
  int64_t step = 0;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_WEIGHTSFETCHER_H
