#include "Runtime/Vulkan/Instance.h"

#include "Core/Support/Error.h"
#include "Runtime/Execution/DeviceMemory.h"

#include <atomic>
#include <dlfcn.h>

namespace postfuse::vulkan {

static const char *explain(VkResult result) {
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return "the host's memory is exhausted";
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    return "the device's memory is exhausted";
  case VK_ERROR_DEVICE_LOST:
    return "the device was lost";
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return "no driver is installed";
  case VK_ERROR_INITIALIZATION_FAILED:
    return "the driver failed to initialise it";
  case VK_ERROR_LAYER_NOT_PRESENT:
    return "a layer that the environment asks for is missing";
  case VK_ERROR_TOO_MANY_OBJECTS:
    return "the driver has too many objects";
  default:
    return "the driver refused";
  }
}

void check(VkResult result, std::string_view action) {
  if (result < VK_SUCCESS)
    fail("Vulkan could not ", action, ": ", explain(result), " (VkResult ",
         int(result), ")");
}

Instance::Instance() {
  static std::atomic<int64_t> firstUsedAtDepth = -1;
  if (int64_t depth = -1;
      !firstUsedAtDepth.compare_exchange_strong(depth, forkDepth()) &&
      depth != forkDepth())
    refuseInheritedDevice();
  // It stays open: drivers leave threads and exit handlers behind.
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    fail("the Vulkan loader is not installed: ", dlerror());
  vkGetInstanceProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(loader, "vkGetInstanceProcAddr"));
  if (!vkGetInstanceProcAddr)
    fail("the Vulkan loader has no vkGetInstanceProcAddr");

  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "postfuse",
                                .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  auto create =
      reinterpret_cast<PFN_vkCreateInstance>(find("vkCreateInstance"));
  check(create(&info, nullptr, &handle), "start");

  auto require = [&](const char *name) {
    PFN_vkVoidFunction function = find(name);
    if (!function)
      fail("the Vulkan loader is too old: it has no ", name);
    return function;
  };
#define POSTFUSE_LOAD(name) name = reinterpret_cast<PFN_##name>(require(#name));
  POSTFUSE_VULKAN_FUNCTIONS(POSTFUSE_LOAD)
#undef POSTFUSE_LOAD
}

Instance::~Instance() { vkDestroyInstance(handle, nullptr); }

std::vector<VkPhysicalDevice> Instance::physicalDevices() const {
  return enumerate<VkPhysicalDevice>([&](auto... list) {
    VkResult result = vkEnumeratePhysicalDevices(handle, list...);
    // The loader says this when none of its drivers finds a device.
    if (result != VK_ERROR_INITIALIZATION_FAILED)
      check(result, "list its devices");
  });
}

} // namespace postfuse::vulkan
