#ifndef POSTFUSE_SUPPORT_MEASURE_H
#define POSTFUSE_SUPPORT_MEASURE_H

#include "Core/Plan/Plan.h"

#include <chrono>
#include <functional>

namespace postfuse::tools {

class Stopwatch {
public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

inline constexpr double warmUpSeconds = 0.05;
inline constexpr double samplingSeconds = 0.5;

/// The seconds that one call takes.
struct Timing {
  double least = 0;
  double median = 0;
};

/// Warms up, and samples for about half a second. `time` gives the seconds that
/// a number of calls in a row take.
Timing measure(const std::function<double(int calls)> &time);

/// The multiplications and additions in the contractions of one call.
double countOperations(const Plan &plan, std::span<const int64_t> symbols);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_MEASURE_H
