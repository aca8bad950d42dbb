#ifndef POSTFUSE_BENCH_PROBLEMS_MOVE_H
#define POSTFUSE_BENCH_PROBLEMS_MOVE_H

#include "Problems/Expectation.h"
#include "Problems/Graph.h"

namespace postfuse::bench {

/// A change of layout and type, after an optional shuffle and relu.
struct Move {
  static constexpr unsigned channelAxis = 1;

  Graph graph() const;
  Expectation expectation() const;

  Tensor source;
  /// Has the source's shape.
  Tensor output;
  /// Of the shuffle of channels; 1 leaves them in place.
  int64_t groups = 1;
  bool relu = false;
  /// What each channel of the output is divided by.
  std::optional<Tensor> scales;
};

/// Quantizes the weights of an RNN to s8, and appends their sums over the
/// inputs in f32.
struct RnnWeights {
  /// Of one layer and direction.
  static RnnWeights random(int64_t inputs, int64_t gates, int64_t outputs);

  Graph graph() const;
  Expectation expectation() const;

  /// [1, 1, inputs, gates, outputs]
  Tensor source;
  /// [gates, outputs]; they multiply.
  Tensor scales;
  /// Bytes: the weights, and then the sums.
  Tensor output;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_MOVE_H
