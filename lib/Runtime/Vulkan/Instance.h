#ifndef POSTFUSE_RUNTIME_VULKAN_INSTANCE_H
#define POSTFUSE_RUNTIME_VULKAN_INSTANCE_H

#include <memory>
#include <string_view>
#include <vector>
#include <vulkan/vulkan_core.h>

// clang-format off
#define POSTFUSE_VULKAN_FUNCTIONS(X)                                           \
  X(vkAllocateCommandBuffers) X(vkAllocateMemory) X(vkBeginCommandBuffer)      \
  X(vkBindBufferMemory) X(vkCmdBindPipeline) X(vkCmdCopyBuffer)                \
  X(vkCmdDispatch) X(vkCmdFillBuffer) X(vkCmdPipelineBarrier)                  \
  X(vkCmdPushConstants) X(vkCmdResetQueryPool) X(vkCmdUpdateBuffer)            \
  X(vkCmdWriteTimestamp)                                                       \
  X(vkCreateBuffer) X(vkCreateCommandPool) X(vkCreateComputePipelines)         \
  X(vkCreateDevice) X(vkCreateFence) X(vkCreatePipelineLayout)                 \
  X(vkCreateQueryPool) X(vkCreateShaderModule) X(vkDestroyBuffer)              \
  X(vkDestroyCommandPool) X(vkDestroyDevice) X(vkDestroyFence)                 \
  X(vkDestroyInstance) X(vkDestroyPipeline) X(vkDestroyPipelineLayout)         \
  X(vkDestroyQueryPool) X(vkDestroyShaderModule) X(vkEndCommandBuffer)         \
  X(vkEnumerateDeviceExtensionProperties) X(vkEnumeratePhysicalDevices)        \
  X(vkFreeMemory) X(vkGetBufferDeviceAddress) X(vkGetBufferMemoryRequirements) \
  X(vkGetDeviceQueue) X(vkGetPhysicalDeviceFeatures2)                          \
  X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceProperties)      \
  X(vkGetPhysicalDeviceProperties2)                                            \
  X(vkGetPhysicalDeviceQueueFamilyProperties) X(vkGetQueryPoolResults)         \
  X(vkMapMemory) X(vkQueueSubmit) X(vkQueueWaitIdle) X(vkResetCommandPool)     \
  X(vkResetFences) X(vkWaitForFences)                                          \
  X(vkCreatePipelineCache) X(vkDestroyPipelineCache) X(vkGetPipelineCacheData)
// clang-format on

namespace postfuse::vulkan {

/// Throws an Error that names `result`, unless it is a success. `action` is
/// such as "create a pipeline".
void check(VkResult result, std::string_view action);

/// All that `call(&count, items)` lists. `blank` initialises each item.
template <typename Item, typename Call>
std::vector<Item> enumerate(Call call, const Item &blank = {}) {
  uint32_t count = 0;
  call(&count, nullptr);
  std::vector<Item> items(count, blank);
  call(&count, items.data());
  items.resize(count);
  return items;
}

/// The Vulkan loader, opened at run time, and an instance with its functions.
class Instance {
public:
  Instance();
  Instance(const Instance &) = delete;
  Instance &operator=(const Instance &) = delete;
  ~Instance();

  std::vector<VkPhysicalDevice> physicalDevices() const;
  /// Null if no driver has the function.
  PFN_vkVoidFunction find(const char *name) const {
    return vkGetInstanceProcAddr(handle, name);
  }

#define POSTFUSE_DECLARE(name) PFN_##name name = nullptr;
  POSTFUSE_VULKAN_FUNCTIONS(POSTFUSE_DECLARE)
#undef POSTFUSE_DECLARE

private:
  PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr = nullptr;
  VkInstance handle = VK_NULL_HANDLE;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_INSTANCE_H
