// Facts about the functions that `eltwise` and `binary` name.

#ifndef POSTFUSE_GRAPH_FUNCTIONS_H
#define POSTFUSE_GRAPH_FUNCTIONS_H

#include "Graph/Ops.h"

#include <array>

namespace postfuse::graph {

/// How the back ends compute a function.
enum class Expansion {
  Exact, ///< In a few steps, which give the reference's bits on every target.
  Short, ///< In a few steps, whose last bits may differ.
  Long,  ///< With a polynomial, within a documented error.
};

struct AlgorithmTraits {
  Algorithm algorithm;
  /// How many of `alpha` and `beta`, in that order, it reads.
  int coefficients;
  Expansion expansion;
};

inline constexpr auto algorithmTraits = std::to_array<AlgorithmTraits>({
    {Algorithm::Relu, 1, Expansion::Exact},
    {Algorithm::Elu, 1, Expansion::Long},
    {Algorithm::Linear, 2, Expansion::Exact},
    {Algorithm::Clip, 2, Expansion::Exact},
    {Algorithm::ClipV2, 2, Expansion::Exact},
    {Algorithm::Abs, 0, Expansion::Exact},
    {Algorithm::Square, 0, Expansion::Exact},
    {Algorithm::Sqrt, 0, Expansion::Short},
    {Algorithm::Exp, 0, Expansion::Long},
    {Algorithm::Log, 0, Expansion::Long},
    {Algorithm::Tanh, 0, Expansion::Long},
    {Algorithm::Logistic, 0, Expansion::Long},
    {Algorithm::Swish, 1, Expansion::Long},
    {Algorithm::SoftRelu, 1, Expansion::Long},
    {Algorithm::Mish, 0, Expansion::Long},
    {Algorithm::GeluErf, 0, Expansion::Long},
    {Algorithm::GeluTanh, 0, Expansion::Long},
    {Algorithm::HardSigmoid, 2, Expansion::Short},
    {Algorithm::HardSwish, 2, Expansion::Short},
    {Algorithm::Pow, 2, Expansion::Long},
    {Algorithm::Round, 0, Expansion::Exact},
    {Algorithm::Negate, 0, Expansion::Exact},
    {Algorithm::Floor, 0, Expansion::Exact},
    {Algorithm::Ceil, 0, Expansion::Exact},
    {Algorithm::Erf, 0, Expansion::Long},
    {Algorithm::Rsqrt, 0, Expansion::Short},
    {Algorithm::Reciprocal, 0, Expansion::Short},
    {Algorithm::Sin, 0, Expansion::Long},
    {Algorithm::Cos, 0, Expansion::Long},
    {Algorithm::Trunc, 0, Expansion::Exact},
    {Algorithm::RoundAway, 0, Expansion::Exact},
    {Algorithm::Exp2, 0, Expansion::Long},
    {Algorithm::Expm1, 0, Expansion::Long},
    {Algorithm::Log2, 0, Expansion::Long},
    {Algorithm::Log1p, 0, Expansion::Long},
    {Algorithm::LeadingZeros, 0, Expansion::Exact},
    {Algorithm::Tan, 0, Expansion::Long},
    {Algorithm::Asin, 0, Expansion::Long},
    {Algorithm::Acos, 0, Expansion::Long},
    {Algorithm::Atan, 0, Expansion::Long},
    {Algorithm::Sinh, 0, Expansion::Long},
    {Algorithm::Cosh, 0, Expansion::Long},
    {Algorithm::Asinh, 0, Expansion::Long},
    {Algorithm::Acosh, 0, Expansion::Long},
    {Algorithm::Atanh, 0, Expansion::Long},
    {Algorithm::Log10, 0, Expansion::Long},
    {Algorithm::Erfc, 0, Expansion::Long},
    {Algorithm::Cbrt, 0, Expansion::Long},
});

static_assert(
    [] {
      uint32_t next = 0;
      for (AlgorithmTraits row : algorithmTraits)
        if (row.algorithm != Algorithm{next++})
          return false;
      return next == getMaxEnumValForAlgorithm() + 1;
    }(),
    "algorithmTraits needs a row for each Algorithm, in order");

constexpr int coefficientCount(Algorithm algorithm) {
  return algorithmTraits[static_cast<size_t>(algorithm)].coefficients;
}

constexpr Expansion expansionOf(Algorithm algorithm) {
  return algorithmTraits[static_cast<size_t>(algorithm)].expansion;
}

/// Whether `kind` is computed within a documented error, and not exactly.
constexpr bool isApproximated(BinaryKind kind) {
  return kind == BinaryKind::Pow || kind == BinaryKind::Atan2;
}

constexpr bool isComparison(BinaryKind kind) {
  return kind >= BinaryKind::Eq && kind <= BinaryKind::Ge;
}

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_FUNCTIONS_H
