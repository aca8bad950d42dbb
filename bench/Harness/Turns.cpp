#include "Harness/Turns.h"

#include "Core/Support/Error.h"

#include <algorithm>
#include <ctime>
#include <thread>

namespace postfuse::bench {
namespace {

/// A batch this long hides the cost of reading the clock.
constexpr double batchSeconds = 50e-6;
/// The share of a turn that wakes threads and refills the caches.
constexpr double warmUpShare = 0.25;
/// A call this long is scalar code. It is timed once, and that has to do.
constexpr double slowCallSeconds = 0.25;

double toSeconds(const timespec &time) {
  return time.tv_sec + time.tv_nsec * 1e-9;
}

double secondsOn(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return toSeconds(time);
}

/// Workers spin for a while after a job, on cores that the next side needs.
/// Returns when the process has used next to no time while this thread slept.
void waitUntilWorkersSleep() {
  constexpr double idleShare = 0.1;
  constexpr double patienceSeconds = 10;
  // The time of a running thread is only added up at the scheduler's ticks.
  timespec tick;
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  double window = 1.25 * toSeconds(tick);

  for (tools::Stopwatch waited; waited.seconds() < patienceSeconds;) {
    double before = secondsOn(CLOCK_PROCESS_CPUTIME_ID);
    std::this_thread::sleep_for(std::chrono::duration<double>(window));
    if (secondsOn(CLOCK_PROCESS_CPUTIME_ID) - before < idleShare * window)
      return;
  }
  fail("worker threads still spin after ", patienceSeconds,
       " seconds; unset OMP_WAIT_POLICY and GOMP_SPINCOUNT");
}

/// The samples of one contender.
class Sampler {
public:
  explicit Sampler(const Contender &contender) : contender(contender) {}

  void takeTurn(double seconds) {
    if (isSlow)
      return;
    tools::Stopwatch warmUp;
    double first = contender.time(1);
    isSlow = samples.empty() && warmUp.seconds() > slowCallSeconds;
    if (isSlow)
      return samples.push_back(first);
    while (warmUp.seconds() < warmUpShare * seconds)
      runBatch();

    tools::Stopwatch turn;
    size_t earlier = samples.size();
    while (samples.size() == earlier || turn.seconds() < seconds)
      if (std::optional<double> sample = runBatch())
        samples.push_back(*sample);
  }

  tools::Timing timing() {
    std::ranges::sort(samples);
    return {samples.front(), samples[samples.size() / 2]};
  }

private:
  /// The seconds per call, unless the batch was too short and had to grow.
  std::optional<double> runBatch() {
    tools::Stopwatch batch;
    double seconds = contender.time(calls);
    if (batch.seconds() >= batchSeconds)
      return seconds / calls;
    calls *= 2;
    return std::nullopt;
  }

  const Contender &contender;
  int64_t calls = 1;
  bool isSlow = false;
  std::vector<double> samples;
};

} // namespace

std::vector<tools::Timing> measureInTurns(std::span<const Contender> contenders,
                                          Effort effort, int threads) {
  std::vector<Sampler> samplers(contenders.begin(), contenders.end());
  std::optional<Pool> awake;
  for (int round = 0; round < effort.rounds; ++round)
    for (size_t index = 0; index < contenders.size(); ++index) {
      if (threads > 1 && awake != contenders[index].pool)
        waitUntilWorkersSleep();
      awake = contenders[index].pool;
      samplers[index].takeTurn(effort.turnSeconds);
    }

  std::vector<tools::Timing> timings;
  timings.reserve(samplers.size());
  for (Sampler &sampler : samplers)
    timings.push_back(sampler.timing());
  return timings;
}

} // namespace postfuse::bench
