#include "Runtime/Vulkan/Allocation.h"

#include "Core/Support/Error.h"

namespace postfuse::vulkan {

Allocation::Allocation(const Device &device, int64_t bytes, Place place) {
  if (uint64_t(bytes) > device.capabilities.allocationBytes)
    fail("a buffer needs ", bytes, " bytes, but on ", device.capabilities.name,
         " maxMemoryAllocationSize and maxBufferSize allow ",
         device.capabilities.allocationBytes);
  const Instance &vk = device.vk;
  bool onDevice = place == Place::Device;
  std::string action = "allocate " + std::to_string(bytes) + " bytes";

  VkBufferUsageFlags usage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  if (onDevice)
    usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  if (onDevice && device.capabilities.testsConditions)
    usage |= VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT;
  buffer = device.create(vk.vkCreateBuffer, vk.vkDestroyBuffer,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = VkDeviceSize(bytes),
                          .usage = usage},
                         action);

  VkMemoryRequirements needs;
  vk.vkGetBufferMemoryRequirements(device.handle(), buffer.get(), &needs);
  uint32_t type =
      onDevice ? device.findMemoryType(needs.memoryTypeBits,
                                       VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0)
               : device.findMemoryType(needs.memoryTypeBits,
                                       VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                                       VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  VkMemoryAllocateFlagsInfo addressable{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  memory = device.create(vk.vkAllocateMemory, vk.vkFreeMemory,
                         {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                          .pNext = onDevice ? &addressable : nullptr,
                          .allocationSize = needs.size,
                          .memoryTypeIndex = type},
                         action);
  check(vk.vkBindBufferMemory(device.handle(), buffer.get(), memory.get(), 0),
        action);

  if (onDevice) {
    VkBufferDeviceAddressInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
        .buffer = buffer.get()};
    address = vk.vkGetBufferDeviceAddress(device.handle(), &info);
    return;
  }
  void *start = nullptr;
  check(vk.vkMapMemory(device.handle(), memory.get(), 0, VK_WHOLE_SIZE, 0,
                       &start),
        action);
  mapped = {static_cast<std::byte *>(start), size_t(bytes)};
}

void allocateRegions(const Device &device, std::span<const Request> requests,
                     Allocation::Place place) {
  // A quarter of the largest allocation that every device allows.
  constexpr int64_t sharedLimit = 256 << 20;
  while (!requests.empty()) {
    size_t count = 0;
    int64_t total = 0;
    do {
      const Request &request = requests[count++];
      request.region->offset = total;
      total += roundUp(std::max<int64_t>(request.bytes, 1), regionAlignment);
    } while (count < requests.size() &&
             requests[count].bytes <= sharedLimit - total);

    auto allocation = std::make_shared<Allocation>(device, total, place);
    for (const Request &request : requests.first(count))
      request.region->allocation = allocation;
    requests = requests.subspan(count);
  }
}

Region allocateRegion(const Device &device, int64_t bytes) {
  Region region;
  Request request = {&region, bytes};
  allocateRegions(device, {&request, 1});
  return region;
}

} // namespace postfuse::vulkan
