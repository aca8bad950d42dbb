#ifndef POSTFUSE_BENCH_HARNESS_TURNS_H
#define POSTFUSE_BENCH_HARNESS_TURNS_H

#include "Support/Measure.h"

#include <string>

namespace postfuse::bench {

/// Whose threads a contender wakes.
enum class Pool : uint8_t { Postfuse, OpenMP };

/// One way to do a row's job.
struct Contender {
  /// Does the job `calls` times, and gives the seconds that count.
  using Timer = std::function<double(int64_t calls)>;

  std::string name;
  Pool pool = Pool::Postfuse;
  Timer time;
  /// Whether it writes a layout of its own, which cannot be checked.
  bool isOpaque = false;
  /// The memory that it holds beyond the tensors.
  int64_t heldBytes = 0;
  /// For a way in layouts of its own: one call, between the copies from and to
  /// the job's tensors.
  std::function<void()> runForCheck;
};

/// A timer in which all of `call` counts.
template <typename Call> Contender::Timer timerOf(Call call) {
  return [call = std::move(call)](int64_t calls) {
    tools::Stopwatch stopwatch;
    for (int64_t done = 0; done < calls; ++done)
      call();
    return stopwatch.seconds();
  };
}

/// How long to measure.
struct Effort {
  int rounds;
  double turnSeconds;
};

/// The time of one call of each contender. They take turns, so that a change in
/// the machine's speed meets them all, and with several `threads` one pool is
/// asleep before the other starts.
std::vector<tools::Timing> measureInTurns(std::span<const Contender> contenders,
                                          Effort effort, int threads);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_HARNESS_TURNS_H
