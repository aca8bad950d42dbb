#include "Runtime/Vulkan/Timestamps.h"

#include "Core/Support/Error.h"

#include <algorithm>

namespace postfuse::vulkan {

void Timestamps::write(VkCommandBuffer buffer) {
  const Instance &vk = device.vk;
  if (device.capabilities.tickBits == 0)
    fail(device.capabilities.name,
         " cannot time its work: timestampValidBits is 0");
  if (count % poolSize == 0) {
    pools.push_back(
        device.create(vk.vkCreateQueryPool, vk.vkDestroyQueryPool,
                      {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                       .queryType = VK_QUERY_TYPE_TIMESTAMP,
                       .queryCount = poolSize},
                      "time its work"));
    vk.vkCmdResetQueryPool(buffer, pools.back().get(), 0, poolSize);
  }
  vk.vkCmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                         pools.back().get(), count++ % poolSize);
}

std::vector<double> Timestamps::read() const {
  std::vector<uint64_t> ticks(count);
  for (size_t first = 0; first < count; first += poolSize) {
    size_t some = std::min<size_t>(poolSize, count - first);
    check(device.vk.vkGetQueryPoolResults(
              device.handle(), pools[first / poolSize].get(), 0, some,
              some * sizeof(uint64_t), &ticks[first], sizeof(uint64_t),
              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "time its work");
  }
  std::vector<double> seconds;
  seconds.reserve(count);
  for (uint64_t tick : ticks) {
    uint64_t valid = ~uint64_t{0} >> (64 - device.capabilities.tickBits);
    seconds.push_back(double((tick - ticks.front()) & valid) *
                      device.capabilities.tickSeconds);
  }
  return seconds;
}

} // namespace postfuse::vulkan
