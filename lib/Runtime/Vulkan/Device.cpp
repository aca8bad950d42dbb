#include "Runtime/Vulkan/Device.h"

#include "Core/Support/Error.h"
#include "Runtime/Vulkan/Capabilities.h"

#include <algorithm>
#include <chrono>

namespace postfuse::vulkan {

Device::Device(std::unique_ptr<const Instance> loaded,
               VkPhysicalDevice physical, Capabilities found)
    : vk(*loaded), capabilities(std::move(found)),
      vkCmdBeginConditionalRenderingEXT(
          reinterpret_cast<PFN_vkCmdBeginConditionalRenderingEXT>(
              vk.find("vkCmdBeginConditionalRenderingEXT"))),
      vkCmdEndConditionalRenderingEXT(
          reinterpret_cast<PFN_vkCmdEndConditionalRenderingEXT>(
              vk.find("vkCmdEndConditionalRenderingEXT"))),
      instance(std::move(loaded)),
      device(createDevice(vk, physical, capabilities),
             [this](VkDevice dying) { vk.vkDestroyDevice(dying, nullptr); }),
      queues(capabilities.queues) {
  vk.vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  for (uint32_t number = 0; number < queues.size(); ++number)
    vk.vkGetDeviceQueue(handle(), capabilities.queueFamily, number,
                        &queues[number].handle);
  VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            sizeof(PushConstants)};
  layout = create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                  {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                   .pushConstantRangeCount = 1,
                   .pPushConstantRanges = &range},
                  "create a pipeline layout");
}

/// The shader `words` without its capability and its execution mode
/// `DenormPreserve`.
static std::vector<uint32_t>
withoutDenormPreserve(std::span<const uint32_t> words) {
  constexpr size_t headerWords = 5;
  // The first word of an instruction holds its length above its opcode.
  constexpr unsigned opcodeBits = 16;
  constexpr uint32_t opCapability = 2 << opcodeBits | 17;
  constexpr uint32_t opExecutionMode = 4 << opcodeBits | 16;
  constexpr uint32_t capability = 4464;
  constexpr uint32_t mode = 4459;
  std::vector<uint32_t> kept;
  for (size_t length = headerWords; !words.empty();) {
    if (length == 0 || length > words.size())
      fail("a shader ends in the middle of an instruction");
    const bool isDropped =
        (words[0] == opCapability && words[1] == capability) ||
        (words[0] == opExecutionMode && words[2] == mode);
    if (!isDropped)
      kept.insert(kept.end(), words.begin(), words.begin() + length);
    words = words.subspan(length);
    length = words.empty() ? 0 : words[0] >> opcodeBits;
  }
  return kept;
}

Owned<VkPipeline> Device::compile(const DeviceVariant &variant,
                                  VkPipelineCache cache) const {
  constexpr uint32_t spirvMagic = 0x07230203;
  if (variant.words.empty() || variant.words.front() != spirvMagic)
    fail("shader '", variant.name, "' is not SPIR-V");
  std::string action = "compile shader '" + variant.name + "'";
  std::vector<uint32_t> words = capabilities.keepsSubnormalsUnasked
                                    ? withoutDenormPreserve(variant.words)
                                    : variant.words;
  auto shader = create(vk.vkCreateShaderModule, vk.vkDestroyShaderModule,
                       {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                        .codeSize = words.size() * sizeof(uint32_t),
                        .pCode = words.data()},
                       action);

  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader.get(),
                .pName = "main"},
      .layout = pipelineLayout()};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      .sType =
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = variant.needs.subgroupSize};
  if (variant.needs.subgroupSize) {
    info.stage.pNext = &subgroups;
    info.stage.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vk.vkCreateComputePipelines(handle(), cache, 1, &info, nullptr,
                                    &pipeline),
        action);
  return own(pipeline, vk.vkDestroyPipeline);
}

Owned<VkPipeline> Device::pipelineFor(const DeviceVariant &variant,
                                      VkPipelineCache cache) {
  std::lock_guard lock(pipelinesMutex);
  if (pipelines.size() > nextPruning) {
    std::erase_if(pipelines,
                  [](auto &entry) { return entry.second.expired(); });
    nextPruning = 2 * pipelines.size();
  }
  auto &cached = pipelines[variant.words];
  Owned<VkPipeline> pipeline = cached.lock();
  if (!pipeline)
    cached = pipeline = compile(variant, cache);
  return pipeline;
}

uint32_t Device::findMemoryType(uint32_t allowed, VkMemoryPropertyFlags needed,
                                VkMemoryPropertyFlags preferred) const {
  for (VkMemoryPropertyFlags wanted : {needed | preferred, needed})
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type)
      if ((allowed >> type & 1) &&
          (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
        return type;
  fail(capabilities.name, " has no memory with the property flags ", needed);
}

Device::Run::Run(Device &device)
    : device(device),
      queue(*std::ranges::min_element(device.queues, {}, [](const Queue &each) {
        return each.runs.load();
      })) {
  ++queue.runs;
}

Device::Run::~Run() {
  if (isPending) {
    // The work may still be running, in memory that is about to be freed.
    std::lock_guard lock(queue.mutex);
    device.vk.vkQueueWaitIdle(queue.handle);
  }
  --queue.runs;
}

void Device::Run::require(VkResult result, std::string_view action) {
  if (result == VK_ERROR_DEVICE_LOST)
    device.lost = true;
  check(result, action);
}

void Device::Run::submit(VkCommandBuffer commands, VkFence fence) {
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  std::lock_guard lock(queue.mutex);
  require(device.vk.vkQueueSubmit(queue.handle, 1, &info, fence),
          "submit work");
  isPending = true;
}

void Device::Run::finish(VkCommandBuffer commands, VkFence fence) {
  const Instance &vk = device.vk;
  require(vk.vkResetFences(device.handle(), 1, &fence), "submit work");
  submit(commands, fence);
  auto wait = [&](uint64_t nanoseconds) {
    return vk.vkWaitForFences(device.handle(), 1, &fence, VK_TRUE, nanoseconds);
  };
  // A thread that sleeps wakes late, so a short wait is spent polling. A driver
  // in software needs the core.
  using namespace std::chrono;
  constexpr auto longestPoll = 2ms;
  VkResult result = VK_TIMEOUT;
  if (device.capabilities.kind != Capabilities::Kind::Software)
    for (auto end = steady_clock::now() + longestPoll;
         result == VK_TIMEOUT && steady_clock::now() < end;)
      result = wait(0);
  if (result == VK_TIMEOUT)
    result = wait(std::numeric_limits<uint64_t>::max());
  require(result, "finish its work");
  isPending = false;
}

} // namespace postfuse::vulkan
