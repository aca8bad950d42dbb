#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PARALLEL_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PARALLEL_H

#include "Runtime/Cpu/Jit.h"
#include "Runtime/Cpu/Schedule/Arithmetic.h"

#include <algorithm>
#include <xmmintrin.h>

namespace postfuse::cpu {

/// How many workers a job of about `cycles` on one core should get.
inline int workersFor(double cycles, int available) {
  // Waking a worker and waiting for it takes 1 to 2 microseconds.
  constexpr double cyclesWorthAWorker = 12000;
  return std::clamp<double>(cycles / cyclesWorthAWorker, 1, available);
}

/// While it lives, the thread rounds to even, keeps subnormals and traps on no
/// float exception.
class DefaultFloatModes {
public:
  DefaultFloatModes() : host(_mm_getcsr()) {
    if (differs())
      _mm_setcsr(defaults);
  }
  DefaultFloatModes(const DefaultFloatModes &) = delete;
  DefaultFloatModes &operator=(const DefaultFloatModes &) = delete;
  ~DefaultFloatModes() {
    if (differs())
      _mm_setcsr(host);
  }

private:
  static constexpr unsigned defaults = _MM_MASK_MASK;
  bool differs() const { return (host & ~_MM_EXCEPT_MASK) != defaults; }

  unsigned host;
};

/// Splits `[0, tasks)` evenly among at most `workers` workers, and calls
/// `share(begin, end, scratch)` on each.
template <typename Share>
void runShares(const Frame &frame, int workers, int64_t scratchBytes,
               int64_t tasks, const Share &share) {
  if (workers == 1 || tasks <= 1) {
    const DefaultFloatModes modes;
    return share(0, tasks, frame.scratch);
  }
  const int count = std::min<int64_t>({workers, tasks, frame.workers->count()});
  forEachWorker(*frame.workers, count, [&](int worker) {
    const DefaultFloatModes modes;
    share(startOfPart(tasks, worker, count),
          startOfPart(tasks, worker + 1, count),
          frame.scratch + worker * scratchBytes);
  });
}

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PARALLEL_H
