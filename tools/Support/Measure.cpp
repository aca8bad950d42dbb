#include "Support/Measure.h"

#include <algorithm>

namespace postfuse::tools {

Timing measure(const std::function<double(int calls)> &time) {
  // A sample dwarfs the clock's resolution and a GPU's submission.
  constexpr double sampleSeconds = 1e-3;
  constexpr int mostCallsPerSample = 1 << 16;
  constexpr size_t fewestSamples = 5;

  int calls = 1;
  for (Stopwatch warmUp; warmUp.seconds() < warmUpSeconds;)
    if (time(calls) < sampleSeconds && calls < mostCallsPerSample)
      calls *= 2;

  std::vector<double> samples;
  for (Stopwatch sampling;
       samples.size() < fewestSamples || sampling.seconds() < samplingSeconds;)
    samples.push_back(time(calls) / calls);
  std::ranges::sort(samples);
  return {samples.front(), samples[samples.size() / 2]};
}

double countOperations(const Plan &plan, std::span<const int64_t> symbols) {
  double operations = 0;
  for (const Step &step : plan.steps)
    if (step.kernel.contraction && !step.once)
      operations += 2.0 * product(step.kernel.loops).evaluate(symbols);
  return operations;
}

} // namespace postfuse::tools
