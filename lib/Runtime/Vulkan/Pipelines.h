#ifndef POSTFUSE_RUNTIME_VULKAN_PIPELINES_H
#define POSTFUSE_RUNTIME_VULKAN_PIPELINES_H

#include "Runtime/Vulkan/Allocation.h"
#include "Runtime/Vulkan/PipelineCache.h"

namespace postfuse::vulkan {

/// A variant that is ready to be dispatched.
struct Pipeline {
  Owned<VkPipeline> handle;
  /// Its tables, if it has any.
  Region tables;
};

/// The pipelines of one module's variants, compiled when they are first chosen
/// and kept for all later shapes. Thread-safe.
class Pipelines {
public:
  Pipelines(Device &device, const Module &module);

  /// One for each of `variants`, which lives as long as this does.
  std::vector<const Pipeline *>
  of(std::span<const DeviceVariant *const> variants);
  /// Forgets all of them.
  void clear();

  /// A word of zeros.
  const Region &zeros() const { return zeroWord; }

private:
  void compile(std::span<const DeviceVariant *const> variants);

  Device &device;
  Region zeroWord;
  std::mutex mutex;
  PipelineCache cache;
  std::map<const DeviceVariant *, Pipeline> compiled;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_PIPELINES_H
