#ifndef POSTFUSE_RUNTIME_VULKAN_TIMESTAMPS_H
#define POSTFUSE_RUNTIME_VULKAN_TIMESTAMPS_H

#include "Runtime/Vulkan/Device.h"

namespace postfuse::vulkan {

/// Readings of the device's clock in one command buffer, as many as it asks
/// for.
class Timestamps {
public:
  explicit Timestamps(Device &device) : device(device) {}

  /// Records a reading for when all work before it has ended. Throws Error if
  /// the device has no clock.
  void write(VkCommandBuffer buffer);

  /// The seconds from the first reading to each, once the buffer has run.
  std::vector<double> read() const;

private:
  static constexpr uint32_t poolSize = 256;

  Device &device;
  std::vector<Owned<VkQueryPool>> pools;
  size_t count = 0;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_TIMESTAMPS_H
