#include "Runtime/Cpu/SpeedLimits.h"

#include "Core/Support/AlignedMemory.h"
#include "Runtime/Cpu/Isa/PeakLoop.h"
#include "Runtime/Cpu/Threads.h"

#include <chrono>
#include <cstring>

namespace postfuse::cpu {
namespace {

/// The least time in which each of `threads` threads runs `job` once.
double timeOnAllThreads(int threads, const auto &job) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds samplingTime(20);
  constexpr int fewestSamples = 3;
  const std::shared_ptr<Workers> workers = runtime::sharedPool(threads);
  Clock::duration least = Clock::duration::max();
  const Clock::time_point end = Clock::now() + samplingTime;
  for (int sample = 0; sample < fewestSamples || Clock::now() < end; ++sample) {
    const Clock::time_point start = Clock::now();
    forEachWorker(*workers, threads, job);
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

double measureArithmetic(const Target &target, int threads, ElementType type) {
  const PeakLoop loop = generatePeakLoop(target, type);
  return loop.operations * threads /
         timeOnAllThreads(threads, [&](int) { loop.routine->call(); });
}

double measureReading(int threads, int64_t workingSet) {
  // So many bytes hide the start of the threads.
  constexpr int64_t leastRead = int64_t{8} << 20;
  const int64_t part = std::max<int64_t>(workingSet / threads, 1 << 12);
  const int64_t passes = std::max<int64_t>(leastRead / part, 1);
  const AlignedMemory memory(part * threads);
  // Pages that were never written would all be one page of zeros.
  std::memset(memory.data(), 1, memory.size());
  const double seconds = timeOnAllThreads(threads, [&](int worker) {
    // The C library searches with the widest vectors that there are.
    const void *volatile start = memory.data() + worker * part;
    for (int64_t pass = 0; pass < passes; ++pass)
      if (const void *zero = std::memchr(start, 0, part))
        start = zero;
  });
  return static_cast<double>(memory.size()) * passes / seconds;
}

} // namespace

runtime::Hardware describeHardware(const Target &target, int threads) {
  return {std::string(target.level) + ", " + std::to_string(threads) +
              (threads == 1 ? " thread" : " threads"),
          [=](ElementType type) {
            return measureArithmetic(target, threads, type);
          },
          [=](int64_t bytes) { return measureReading(threads, bytes); }};
}

} // namespace postfuse::cpu
