#ifndef POSTFUSE_BENCH_PROBLEMS_EXPECTATION_H
#define POSTFUSE_BENCH_PROBLEMS_EXPECTATION_H

#include "Problems/Tensor.h"

#include <functional>

namespace postfuse::bench {

/// What a sample of an output's elements has to be.
class Expectation {
public:
  /// With `initial`, a run starts from an output that holds a copy of it.
  explicit Expectation(Tensor output, std::optional<Tensor> initial = {})
      : output(std::move(output)), initial(std::move(initial)) {}

  /// The element at `offset`, in units of `type`, is `exact` rounded to that
  /// type, after an error of at most `slack`. An integer saturates.
  void add(ElementType type, int64_t offset, double exact, double slack);

  /// Spoils the output, calls `run`, and says what is wrong with the result.
  std::optional<std::string> findFault(const std::function<void()> &run) const;

private:
  struct Sample {
    ElementType type;
    int64_t offset;
    double value;
    double tolerance;
  };

  Tensor output;
  std::optional<Tensor> initial;
  std::vector<Sample> samples;
};

/// At most `limit` positions below `count`: all if they fit, and otherwise the
/// first, the last and random ones.
std::vector<int64_t> samplePositions(int64_t count, int64_t limit);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_EXPECTATION_H
