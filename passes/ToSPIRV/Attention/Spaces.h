// What the shaders of attention have in common.

#ifndef POSTFUSE_TOSPIRV_ATTENTION_SPACES_H
#define POSTFUSE_TOSPIRV_ATTENTION_SPACES_H

#include "ToSPIRV/Attention/Attention.h"

#include <limits>

namespace postfuse::shader {

/// More columns of values are left to further workgroups.
inline constexpr unsigned mostValueColumns = 128;
/// The first reference. It is finite, so a masked score has the term 0.
inline constexpr float lowestScore = std::numeric_limits<float>::lowest();

/// The device's own exponential. Its error grows with the difference, but only
/// as the term shrinks against the sum.
Value expOfDifference(const Value &score, const Value &reference);

/// The spaces of the three kernels, with zeros past the end of either depth.
struct AttentionSpaces {
  AttentionSpaces(Shader &shader, const Attention &attention);

  /// Runs both chains on the sums of the first product at `points`. A key past
  /// the end has a score of minus infinity.
  Values scoresOf(std::span<const Point> points, const Values &sums) const;
  /// Whether the result of a row whose terms add up to `mass` is 0.
  Value vanishes(const Value &mass) const;

  Shader &shader;
  const Attention &attention;
  Space scores, softmax, mix;
};

/// For few rows of any float type, on ordinary arithmetic units. None unless
/// each key and each value is contiguous.
Generators rowAttentionGenerators(const Attention &attention, int64_t mostRows);
/// None if matrix units cannot multiply its types.
Generators matrixAttentionGenerators(const Attention &attention);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_ATTENTION_SPACES_H
