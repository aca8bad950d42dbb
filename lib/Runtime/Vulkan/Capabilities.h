#ifndef POSTFUSE_RUNTIME_VULKAN_CAPABILITIES_H
#define POSTFUSE_RUNTIME_VULKAN_CAPABILITIES_H

#include "Runtime/Vulkan/Instance.h"
#include "Runtime/Vulkan/Selection.h"

namespace postfuse::vulkan {

Capabilities queryCapabilities(const Instance &instance,
                               VkPhysicalDevice device);

/// Creates a logical device with its queues, and with the features of all the
/// shaders that `capabilities` admit.
VkDevice createDevice(const Instance &instance, VkPhysicalDevice device,
                      const Capabilities &capabilities);

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_CAPABILITIES_H
