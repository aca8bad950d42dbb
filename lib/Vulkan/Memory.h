#ifndef POSTFUSE_VULKAN_MEMORY_H
#define POSTFUSE_VULKAN_MEMORY_H

#include "Vulkan/Device.h"

namespace postfuse::vulkan {

/// A Vulkan buffer with memory of its own.
struct Allocation {
  enum class Place : uint8_t { Device, Host };

  Allocation(const Device &device, int64_t bytes, Place place);

  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  /// In Place::Device, where shaders find it.
  VkDeviceAddress address = 0;
  /// In Place::Host, its bytes.
  std::span<std::byte> mapped;
};

/// The place in an allocation at which something starts.
struct Region {
  Region operator+(int64_t bytes) const { return {allocation, offset + bytes}; }
  VkBuffer buffer() const { return allocation->buffer.get(); }
  VkDeviceAddress address() const { return allocation->address + offset; }

  std::shared_ptr<const Allocation> allocation;
  int64_t offset = 0;
};

/// Regions start at a multiple of this, a line of a GPU's cache. Each is also
/// followed by enough memory for a load to round up to 16 bytes, even if empty.
inline constexpr int64_t regionAlignment = 128;

/// Device memory for each of `sizes`. Small regions share an allocation, since
/// a device may allow only 4,096 of those.
std::vector<Region> allocateRegions(const Device &device,
                                    std::span<const int64_t> sizes);

} // namespace postfuse::vulkan

#endif // POSTFUSE_VULKAN_MEMORY_H
