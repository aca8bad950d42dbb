// The parts of VK_KHR_cooperative_matrix and VK_KHR_shader_bfloat16 that are
// used here. The Vulkan headers of Debian 12 are older than both.

#ifndef POSTFUSE_RUNTIME_VULKAN_EXTENSIONS_H
#define POSTFUSE_RUNTIME_VULKAN_EXTENSIONS_H

#include <vulkan/vulkan_core.h>

namespace postfuse::vulkan::khr {

inline constexpr const char *matrixExtension = "VK_KHR_cooperative_matrix";
inline constexpr const char *bfloat16Extension = "VK_KHR_shader_bfloat16";

enum class Component : uint32_t {
  F16 = 0,
  F32 = 1,
  S8 = 3,
  S32 = 5,
  BF16 = 1000141000,
};

inline constexpr uint32_t subgroupScope = 3;

struct MatrixFeatures {
  VkStructureType sType = VkStructureType(1000506000);
  void *pNext = nullptr;
  VkBool32 cooperativeMatrix = VK_FALSE;
  VkBool32 cooperativeMatrixRobustBufferAccess = VK_FALSE;
};

struct MatrixProperties {
  VkStructureType sType = VkStructureType(1000506001);
  void *pNext = nullptr;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t depth = 0;
  Component left = {};
  Component right = {};
  Component addend = {};
  Component result = {};
  VkBool32 saturatingAccumulation = VK_FALSE;
  uint32_t scope = 0;
};

struct Bfloat16Features {
  VkStructureType sType = VkStructureType(1000141000);
  void *pNext = nullptr;
  VkBool32 shaderBFloat16Type = VK_FALSE;
  VkBool32 shaderBFloat16DotProduct = VK_FALSE;
  VkBool32 shaderBFloat16CooperativeMatrix = VK_FALSE;
};

/// vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR.
using GetMatrixProperties = VkResult(VKAPI_PTR *)(VkPhysicalDevice, uint32_t *,
                                                  MatrixProperties *);

} // namespace postfuse::vulkan::khr

#endif // POSTFUSE_RUNTIME_VULKAN_EXTENSIONS_H
