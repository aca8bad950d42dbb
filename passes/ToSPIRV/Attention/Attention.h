// Attention is three kernels of a plan:
//
//   scores    s[r, k] = chain(sum over d of q[r, d] * key[k, d])
//   softmax   p[r, k] = exp(t[r, k] - max t[r]) / sum, with t = chain(s)
//   mix       y[r, c] = chain(sum over k of p[r, k] * value[k, c])
//
// One shader can run all three, and store neither `s` nor `p`.

#ifndef POSTFUSE_TOSPIRV_ATTENTION_ATTENTION_H
#define POSTFUSE_TOSPIRV_ATTENTION_ATTENTION_H

#include "Core/Plan/Plan.h"
#include "ToSPIRV/Generators/ContractionSpace.h"
#include "ToSPIRV/Generators/Generators.h"

namespace postfuse::shader {

/// What matters of a kernel that is a softmax along its reduced loops.
struct Softmax {
  /// The instruction that loads `s`, and the one that gives `t`.
  ValueId input = 0;
  ValueId score = 0;
  /// Whether a row of NaN, such as one that is wholly masked, becomes zeros.
  bool zeroesNaN = false;
};

struct Attention {
  /// The kernels, whose accesses to `s` and `p` have empty maps.
  Kernel scores, softmax, mix;
  Softmax formula;
  /// By ProductDimension. The two products count their rows and their batches
  /// alike, and the columns of the first are the depth of the second.
  std::vector<Loops> scoresLoops, mixLoops;
  /// The kept and the reduced loops.
  std::vector<Loops> softmaxLoops;
  /// Takes the loops of `mix` to the index of the softmax's kept loops.
  IndexMap softmaxRow;
};

/// The steps that a shader of attention takes over from before its own.
inline constexpr unsigned stepsBeforeMix = 2;

/// The queries of a larger head do not fit in registers.
inline constexpr int64_t largestHead = 256;

/// Finds each attention in `plan`, and moves its steps next to each other. The
/// key is the number of its last step.
std::map<unsigned, Attention> gatherAttention(Plan &plan);

/// None if its heads are too large, or if it has many rows of a type that
/// matrix units cannot multiply.
Generators attentionGenerators(const Attention &attention);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_ATTENTION_ATTENTION_H
