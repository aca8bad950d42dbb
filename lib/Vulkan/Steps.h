#ifndef POSTFUSE_VULKAN_STEPS_H
#define POSTFUSE_VULKAN_STEPS_H

#include "Core/Module.h"
#include "Vulkan/Commands.h"

namespace postfuse::vulkan {

/// The pipelines of one module's variants, compiled when they are first chosen
/// and kept for all later shapes. Thread-safe.
class Pipelines {
public:
  explicit Pipelines(Device &device) : device(device) {}

  VkPipeline of(const DeviceVariant &variant);

private:
  Device &device;
  std::mutex mutex;
  std::map<const DeviceVariant *, Owned<VkPipeline>> compiled;
};

/// The steps of a module that run once, or else those of each call, with their
/// shaders chosen and their parameters filled in.
class Steps {
public:
  /// `regions` has the memory of each buffer that these steps use, by number.
  /// That and `pipelines` have to outlive this.
  Steps(Device &device, Pipelines &pipelines, const Module &module, bool once,
        std::span<const Region> regions, std::span<const int64_t> symbols);

  void record(Commands &commands) const;
  size_t count() const { return launches.size(); }

private:
  struct Clearing {
    Region region;
    int64_t bytes = 0;
  };

  struct Launch {
    std::vector<Clearing> clearings;
    /// Null if the grid is empty.
    VkPipeline pipeline = VK_NULL_HANDLE;
    std::array<uint32_t, 2> groups = {};
    PushConstants parameters = {};
  };

  void clear(Commands &commands, const Clearing &clearing) const;

  std::vector<Launch> launches;
  /// A word of zeros, then each launch's tables and the parameters that it has
  /// no push constants for.
  Region data;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_VULKAN_STEPS_H
