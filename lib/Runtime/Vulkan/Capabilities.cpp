#include "Runtime/Vulkan/Capabilities.h"

#include "Runtime/Vulkan/Extensions.h"

#include <algorithm>

namespace postfuse::vulkan {
namespace {

/// Puts `next` into the chain that starts at `head`.
template <typename Head, typename Next> void chain(Head &head, Next &next) {
  next.pNext = head.pNext;
  head.pNext = &next;
}

/// The chain of feature structures, to ask for features or to enable them.
struct Features {
  Features(bool hasMatrices, bool hasBfloat16, bool hasConditions) {
    chain(core, version11);
    chain(core, version12);
    chain(core, version13);
    if (hasMatrices)
      chain(core, matrix);
    if (hasBfloat16)
      chain(core, bfloat16);
    if (hasConditions)
      chain(core, conditions);
  }
  Features(const Features &) = delete;

  /// Those that shaders use without saying so, with their names.
  std::vector<std::pair<VkBool32 *, const char *>> required() {
#define POSTFUSE_FEATURE(group, name)                                          \
  {                                                                            \
    &(group).name, #name                                                       \
  }
    return {POSTFUSE_FEATURE(core.features, shaderInt16),
            POSTFUSE_FEATURE(core.features, shaderInt64),
            POSTFUSE_FEATURE(version11, storageBuffer16BitAccess),
            POSTFUSE_FEATURE(version12, bufferDeviceAddress),
            POSTFUSE_FEATURE(version12, shaderFloat16),
            POSTFUSE_FEATURE(version12, shaderInt8),
            POSTFUSE_FEATURE(version12, shaderSubgroupExtendedTypes),
            POSTFUSE_FEATURE(version12, storageBuffer8BitAccess),
            POSTFUSE_FEATURE(version12, vulkanMemoryModel),
            POSTFUSE_FEATURE(version13, computeFullSubgroups),
            POSTFUSE_FEATURE(version13, shaderIntegerDotProduct),
            POSTFUSE_FEATURE(version13, subgroupSizeControl)};
#undef POSTFUSE_FEATURE
  }

  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features version11{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features version12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features version13{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  khr::MatrixFeatures matrix;
  khr::Bfloat16Features bfloat16;
  VkPhysicalDeviceConditionalRenderingFeaturesEXT conditions{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT};
};

void readProperties(const Instance &vk, VkPhysicalDevice device,
                    Capabilities &found) {
  VkPhysicalDeviceProperties2 core{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties version11{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
  VkPhysicalDeviceVulkan12Properties version12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties version13{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  chain(core, version11);
  chain(core, version12);
  chain(core, version13);
  vk.vkGetPhysicalDeviceProperties2(device, &core);

  const VkPhysicalDeviceLimits &limits = core.properties.limits;
  found.invocations = std::min(limits.maxComputeWorkGroupInvocations,
                               limits.maxComputeWorkGroupSize[0]);
  found.sharedBytes = limits.maxComputeSharedMemorySize;
  found.groupsPerSide = std::min(limits.maxComputeWorkGroupCount[0],
                                 limits.maxComputeWorkGroupCount[1]);
  found.allocationBytes =
      std::min(version11.maxMemoryAllocationSize, version13.maxBufferSize);
  found.tickSeconds = limits.timestampPeriod * 1e-9;
  if (version13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) {
    found.leastSubgroupSize = version13.minSubgroupSize;
    found.mostSubgroupSize = version13.maxSubgroupSize;
  }

  found.hasDoubles = version12.shaderSignedZeroInfNanPreserveFloat64 &&
                     version12.shaderRoundingModeRTEFloat64;
  // Lavapipe converts f16 with the processor's instructions, which never flush.
  bool isLavapipe = version12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  found.limitsLoops = isLavapipe;
  if (!version12.shaderDenormPreserveFloat16) {
    found.keepsSubnormalsUnasked = isLavapipe;
    if (!isLavapipe)
      found.missing.emplace_back("shaderDenormPreserveFloat16");
  }

#define POSTFUSE_PROPERTY(name)                                                \
  std::pair<bool, const char *>(version12.name, #name)
  for (auto [present, name] :
       {POSTFUSE_PROPERTY(shaderSignedZeroInfNanPreserveFloat16),
        POSTFUSE_PROPERTY(shaderSignedZeroInfNanPreserveFloat32),
        POSTFUSE_PROPERTY(shaderRoundingModeRTEFloat16),
        POSTFUSE_PROPERTY(shaderRoundingModeRTEFloat32)})
    if (!present)
      found.missing.emplace_back(name);
#undef POSTFUSE_PROPERTY
  if (!(version11.subgroupSupportedOperations &
        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT))
    found.missing.emplace_back("VK_SUBGROUP_FEATURE_ARITHMETIC_BIT");
}

void findQueue(const Instance &vk, VkPhysicalDevice device,
               Capabilities &found) {
  auto families = enumerate<VkQueueFamilyProperties>([&](auto... list) {
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device, list...);
  });
  auto family = std::ranges::find_if(families, [](const auto &candidate) {
    return candidate.queueFlags & VK_QUEUE_COMPUTE_BIT;
  });
  if (family == families.end()) {
    found.missing.emplace_back("a compute queue");
    return;
  }
  found.queueFamily = family - families.begin();
  found.queues = std::min(family->queueCount, Capabilities::mostQueues);
  found.tickBits = family->timestampValidBits;
}

std::optional<ElementType> factorType(const khr::MatrixProperties &offer,
                                      bool hasBfloat16) {
  using khr::Component;
  Component sum = offer.left == Component::S8 ? Component::S32 : Component::F32;
  if (offer.right != offer.left || offer.addend != sum || offer.result != sum ||
      offer.saturatingAccumulation || offer.scope != khr::subgroupScope)
    return std::nullopt;
  if (offer.left == Component::S8)
    return ElementType::S8;
  if (offer.left == Component::F16)
    return ElementType::F16;
  if (offer.left == Component::BF16 && hasBfloat16)
    return ElementType::BF16;
  return std::nullopt;
}

void readFeatures(const Instance &vk, VkPhysicalDevice device,
                  Capabilities &found) {
  auto extensions = enumerate<VkExtensionProperties>([&](auto... list) {
    check(vk.vkEnumerateDeviceExtensionProperties(device, nullptr, list...),
          "list a device's extensions");
  });
  auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions, [&](const auto &extension) {
      return name == extension.extensionName;
    });
  };
  Features features(has(khr::matrixExtension), has(khr::bfloat16Extension),
                    has(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME));
  vk.vkGetPhysicalDeviceFeatures2(device, &features.core);
  for (auto [present, name] : features.required())
    if (!*present)
      found.missing.emplace_back(name);

  found.hasDoubles &= features.core.features.shaderFloat64 == VK_TRUE;
  found.testsConditions = features.conditions.conditionalRendering;
  auto getOffers = reinterpret_cast<khr::GetMatrixProperties>(
      vk.find("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  if (!features.matrix.cooperativeMatrix || !getOffers)
    return;
  for (const auto &offer : enumerate<khr::MatrixProperties>([&](auto... list) {
         check(getOffers(device, list...), "list a device's matrix shapes");
       }))
    if (std::optional<ElementType> type = factorType(
            offer, features.bfloat16.shaderBFloat16CooperativeMatrix))
      found.matrices.push_back({*type, offer.rows, offer.columns, offer.depth});
}

} // namespace

Capabilities queryCapabilities(const Instance &instance,
                               VkPhysicalDevice device) {
  VkPhysicalDeviceProperties properties;
  instance.vkGetPhysicalDeviceProperties(device, &properties);
  Capabilities found{.name = properties.deviceName,
                     .driver = {std::begin(properties.pipelineCacheUUID),
                                std::end(properties.pipelineCacheUUID)}};
  if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
    found.kind = Capabilities::Kind::Discrete;
  if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
    found.kind = Capabilities::Kind::Integrated;
  if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
    found.kind = Capabilities::Kind::Software;
  if (properties.apiVersion < VK_API_VERSION_1_3) {
    found.missing.emplace_back("Vulkan 1.3");
    return found;
  }
  readProperties(instance, device, found);
  readFeatures(instance, device, found);
  findQueue(instance, device, found);
  return found;
}

VkDevice createDevice(const Instance &instance, VkPhysicalDevice device,
                      const Capabilities &capabilities) {
  bool hasMatrices = !capabilities.matrices.empty();
  bool hasBfloat16 = std::ranges::count(capabilities.matrices,
                                        ElementType::BF16, &MatrixShape::type);
  Features features(hasMatrices, hasBfloat16, capabilities.testsConditions);
  for (auto [enabled, name] : features.required())
    *enabled = VK_TRUE;
  features.core.features.shaderFloat64 = capabilities.hasDoubles;
  features.matrix.cooperativeMatrix = VK_TRUE;
  features.bfloat16.shaderBFloat16Type = VK_TRUE;
  features.bfloat16.shaderBFloat16CooperativeMatrix = VK_TRUE;
  features.conditions.conditionalRendering = VK_TRUE;
  std::vector<const char *> extensions;
  if (capabilities.testsConditions)
    extensions.push_back(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME);
  if (hasMatrices)
    extensions.push_back(khr::matrixExtension);
  if (hasBfloat16)
    extensions.push_back(khr::bfloat16Extension);

  std::vector<float> priorities(capabilities.queues, 1);
  VkDeviceQueueCreateInfo queue{.sType =
                                    VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                .queueFamilyIndex = capabilities.queueFamily,
                                .queueCount = capabilities.queues,
                                .pQueuePriorities = priorities.data()};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &features.core,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queue,
                          .enabledExtensionCount = uint32_t(extensions.size()),
                          .ppEnabledExtensionNames = extensions.data()};
  VkDevice created = VK_NULL_HANDLE;
  check(instance.vkCreateDevice(device, &info, nullptr, &created),
        "open " + capabilities.name);
  return created;
}

} // namespace postfuse::vulkan
