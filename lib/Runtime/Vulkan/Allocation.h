#ifndef POSTFUSE_RUNTIME_VULKAN_ALLOCATION_H
#define POSTFUSE_RUNTIME_VULKAN_ALLOCATION_H

#include "Runtime/Vulkan/Device.h"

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
  std::byte *mapped() const { return allocation->mapped.data() + offset; }

  std::shared_ptr<const Allocation> allocation;
  int64_t offset = 0;
};

/// Regions start at a multiple of this, a line of a GPU's cache. Each is also
/// followed by enough memory for a load to round up to 16 bytes, even if empty.
inline constexpr int64_t regionAlignment = 128;

/// A region that is to get memory.
struct Request {
  Region *region = nullptr;
  int64_t bytes = 0;
};

/// Small regions share an allocation, since a device may allow only 4,096 of
/// those.
void allocateRegions(const Device &device, std::span<const Request> requests,
                     Allocation::Place place = Allocation::Place::Device);

/// Device memory with an allocation of its own.
Region allocateRegion(const Device &device, int64_t bytes);

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_ALLOCATION_H
