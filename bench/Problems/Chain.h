#ifndef POSTFUSE_BENCH_PROBLEMS_CHAIN_H
#define POSTFUSE_BENCH_PROBLEMS_CHAIN_H

#include "Problems/Expectation.h"
#include "Problems/Graph.h"

#include <cmath>

namespace postfuse::bench {

/// One step of a chain, on the f32 value `x`.
struct PostOp {
  enum class Kind : uint8_t {
    Relu,
    Gelu,
    HardSwish,
    /// Between `alpha` and `beta`.
    Clip,
    /// `alpha * x + beta`
    Linear,
    Add,
    Multiply,
    Prelu,
    /// `x + alpha * operand`, where the operand is the output's old contents.
    Sum,
    /// `condition ? x : operand`
    Select,
  };

  Kind kind;
  /// Has the output's rank, and broadcasts to it.
  std::optional<Tensor> operand;
  std::optional<Tensor> condition;
  float alpha = 0;
  float beta = 0;
};

using Chain = std::vector<PostOp>;

void write(GraphWriter &writer, const Chain &chain);

/// A sum in double precision, and the sum of its terms' magnitudes.
struct ExactSum {
  void add(double term) {
    value += term;
    magnitude += std::abs(term);
  }

  double value = 0;
  double magnitude = 0;
};

/// Samples of `output`, each of which is `chain` on the sum at its index.
Expectation expectChain(const Tensor &output, const Chain &chain,
                        const std::function<ExactSum(const Extents &)> &sumAt);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_CHAIN_H
