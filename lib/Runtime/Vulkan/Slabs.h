#ifndef POSTFUSE_RUNTIME_VULKAN_SLABS_H
#define POSTFUSE_RUNTIME_VULKAN_SLABS_H

#include "Runtime/Vulkan/Allocation.h"

#include <list>

namespace postfuse::vulkan {

/// Device memory that is freed piece by piece. An allocation takes a driver a
/// millisecond, and it may allow only 4,096. So small regions of about one size
/// share one, which is freed with the last of them. Thread-safe.
class Slabs {
public:
  explicit Slabs(const Device &device) : device(device) {}

  /// It is given back with its last owner, which this has to outlive.
  std::shared_ptr<const Region> allocate(int64_t bytes);

private:
  struct Slab {
    std::shared_ptr<const Allocation> allocation;
    size_t slots = 0;
    /// The offsets of those that are not in use.
    std::vector<int64_t> vacant;
  };

  const Device &device;
  std::mutex mutex;
  /// By the size of a slot.
  std::map<int64_t, std::list<Slab>> slabs;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_SLABS_H
