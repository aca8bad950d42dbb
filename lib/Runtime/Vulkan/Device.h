#ifndef POSTFUSE_RUNTIME_VULKAN_DEVICE_H
#define POSTFUSE_RUNTIME_VULKAN_DEVICE_H

#include "Runtime/Vulkan/Instance.h"
#include "Runtime/Vulkan/Selection.h"

#include <atomic>
#include <map>
#include <mutex>

namespace postfuse::vulkan {

/// A Vulkan object that is destroyed with its last owner. Its device has to
/// outlive it.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// What a dispatch is given: see ShaderParameter.
using PushConstants = std::array<uint64_t, ShaderParameter::pushed + 1>;

/// A logical device with a few queues. Thread-safe.
class Device {
public:
  Device(std::unique_ptr<const Instance> instance, VkPhysicalDevice physical,
         Capabilities capabilities);

  VkDevice handle() const { return device.get(); }
  VkPipelineLayout pipelineLayout() const { return layout.get(); }

  /// Calls a pair of functions such as vkCreateFence and vkDestroyFence.
  template <typename Handle, typename Info, typename Destroy>
  Owned<Handle>
  create(VkResult (*construct)(VkDevice, const Info *,
                               const VkAllocationCallbacks *, Handle *),
         Destroy destroy, const Info &info, std::string_view action) const {
    Handle created = VK_NULL_HANDLE;
    check(construct(handle(), &info, nullptr, &created), action);
    return own(created, destroy);
  }

  /// Equal shaders share a pipeline for as long as any caller keeps it.
  Owned<VkPipeline> pipelineFor(const DeviceVariant &variant,
                                VkPipelineCache cache);

  /// The number of a memory type among `allowed` that has the `needed`
  /// properties, and if possible the `preferred` ones.
  uint32_t findMemoryType(uint32_t allowed, VkMemoryPropertyFlags needed,
                          VkMemoryPropertyFlags preferred) const;

  class Run;
  /// Whether a run has found the device lost, which is for good.
  bool isLost() const { return lost; }

  const Instance &vk;
  const Capabilities capabilities;
  /// Only if it `testsConditions`.
  PFN_vkCmdBeginConditionalRenderingEXT vkCmdBeginConditionalRenderingEXT;
  PFN_vkCmdEndConditionalRenderingEXT vkCmdEndConditionalRenderingEXT;

private:
  template <typename Handle, typename Destroy>
  Owned<Handle> own(Handle object, Destroy destroy) const {
    return {object, [destroy, owner = handle()](Handle dying) {
              destroy(owner, dying, nullptr);
            }};
  }

  Owned<VkPipeline> compile(const DeviceVariant &variant,
                            VkPipelineCache cache) const;

  struct Queue {
    VkQueue handle = VK_NULL_HANDLE;
    std::mutex mutex;
    std::atomic<int> runs = 0;
  };

  std::unique_ptr<const Instance> instance;
  VkPhysicalDeviceMemoryProperties memory;
  Owned<VkDevice> device;
  Owned<VkPipelineLayout> layout;

  std::vector<Queue> queues;
  std::atomic<bool> lost = false;

  std::mutex pipelinesMutex;
  std::map<std::vector<uint32_t>, Owned<VkPipeline>::weak_type> pipelines;
  /// The size of `pipelines` at which those that have died are forgotten.
  size_t nextPruning = 0;
};

/// Command buffers that follow each other on the queue that was least busy.
/// None of them outlasts this, even after an error.
class Device::Run {
public:
  explicit Run(Device &device);
  Run(const Run &) = delete;
  Run &operator=(const Run &) = delete;
  ~Run();

  void submit(VkCommandBuffer commands, VkFence fence = VK_NULL_HANDLE);
  /// Submits the last and waits, with a fence that nothing else is using.
  void finish(VkCommandBuffer commands, VkFence fence);

private:
  void require(VkResult result, std::string_view action);

  Device &device;
  Queue &queue;
  bool isPending = false;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_DEVICE_H
