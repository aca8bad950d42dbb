// One `f32` accumulator drifts over many terms, and stops growing at 2^24 of
// them. So a long sum is cut into blocks at fixed places. Generated code sums
// each block in `f32`, and the blocks are added up in `f64`, in their order.

#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_LONGSUMS_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_LONGSUMS_H

#include <cstddef>
#include <cstdint>

namespace postfuse::cpu {

/// Some sums, side by side.
struct LongSums {
  /// The sums of the current block.
  float *parts;
  /// The sums of the blocks before it.
  double *totals;
  int64_t count;

  LongSums(std::byte *parts, double *totals, int64_t count)
      : parts(reinterpret_cast<float *>(parts)), totals(totals), count(count) {}

  void startBlock(bool isFirst) const {
    for (int64_t i = 0; i < count; ++i) {
      totals[i] = isFirst ? 0 : totals[i] + parts[i];
      parts[i] = 0;
    }
  }

  /// Leaves the whole sums in `parts`.
  void finish() const {
    for (int64_t i = 0; i < count; ++i)
      parts[i] = static_cast<float>(totals[i] + parts[i]);
  }
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_LONGSUMS_H
