#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PARALLEL_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PARALLEL_H

#include "Runtime/Cpu/Isa/FloatEnvironment.h"
#include "Runtime/Cpu/Launch/Launch.h"
#include "Runtime/Cpu/Schedule/Arithmetic.h"

#include <algorithm>

namespace postfuse::cpu {

/// Splits `[0, tasks)` evenly among at most `workers` workers, and calls
/// `share(begin, end, scratch)` on each.
template <typename Share>
void runShares(const Frame &frame, int workers, int64_t scratchBytes,
               int64_t tasks, const Share &share) {
  if (workers == 1 || tasks <= 1) {
    const DefaultFloatEnvironment environment;
    return share(0, tasks, frame.scratch);
  }
  const int count = std::min<int64_t>({workers, tasks, frame.workers->count()});
  forEachWorker(*frame.workers, count, [&](int worker) {
    const DefaultFloatEnvironment environment;
    share(startOfPart(tasks, worker, count),
          startOfPart(tasks, worker + 1, count),
          frame.scratch + worker * scratchBytes);
  });
}

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PARALLEL_H
