// A product of one row takes less time than its dispatch does. So its shader
// may also do the work of one or both of the steps that lead up to it:
//
//   norm      x[k] = chain(reductions over k)
//   sibling   u[n] = chain(sum over k of x[k] * v[n, k])
//   product   y[n] = chain(sum over k of x[k] * w[n, k], u[n])
//
// Each workgroup computes all of `x` for itself, in shared memory, and its own
// columns of `u`. That is the first half of a gated MLP in a decode step.

#ifndef POSTFUSE_TOSPIRV_ABSORB_ONEROW_H
#define POSTFUSE_TOSPIRV_ABSORB_ONEROW_H

#include "ToSPIRV/Attention/Attention.h"

namespace postfuse::shader {

struct OneRow {
  /// In the order of their steps.
  std::vector<Kernel *> kernels();

  std::optional<Kernel> norm, sibling;
  Kernel product;
};

/// Finds each such product in `plan`, apart from the steps of `attentions`, and
/// moves its steps next to each other. The key is the number of its last step.
std::map<unsigned, OneRow>
gatherOneRows(Plan &plan, const std::map<unsigned, Attention> &attentions);

Generators oneRowGenerators(const OneRow &steps);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_ABSORB_ONEROW_H
