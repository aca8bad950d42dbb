#ifndef POSTFUSE_RUNTIME_VULKAN_FOOTPRINT_H
#define POSTFUSE_RUNTIME_VULKAN_FOOTPRINT_H

#include "Core/Plan/Kernel.h"

namespace postfuse::vulkan {

/// A bound on the bytes of a buffer that one store writes. Kernels that fill
/// different parts of a tensor, such as those of a concatenation, or a padded
/// image and its border, then need not wait for each other.
class Footprint {
public:
  /// Nothing unless `store` moves forwards, by strides, in whole bytes.
  static std::optional<Footprint> of(const Access &store,
                                     std::span<const int64_t> symbols);

  /// False only if that is proved: modulo one of their strides, or as they are,
  /// the offsets of the two lie in separate ranges.
  bool mayMeet(const Footprint &other) const;

private:
  struct Axis {
    int64_t stride;
    int64_t extent;
  };

  /// The least and the greatest remainder; the latter may be too great.
  std::pair<int64_t, int64_t> rangeModulo(int64_t period) const;

  int64_t base = 0;
  std::vector<Axis> axes;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_FOOTPRINT_H
