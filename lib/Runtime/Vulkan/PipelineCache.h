#ifndef POSTFUSE_RUNTIME_VULKAN_PIPELINECACHE_H
#define POSTFUSE_RUNTIME_VULKAN_PIPELINECACHE_H

#include "Core/Plan/Module.h"
#include "Runtime/Vulkan/Device.h"

#include <filesystem>

namespace postfuse::vulkan {

/// What the driver has compiled of one module's shaders, kept in a file from
/// one process to the next. The folder is `$POSTFUSE_CACHE_DIR/pipelines`, or
/// `postfuse/pipelines` in the user's cache. A file that is damaged counts as
/// empty, and one that cannot be written is left out.
class PipelineCache {
public:
  PipelineCache(const Device &device, const Module &module);

  VkPipelineCache handle() const { return cache.get(); }
  /// Writes the file, if there is more to keep than before. That removes the
  /// files that were used least recently, if there are too many.
  void save();

private:
  const Device &device;
  /// Empty if there is no folder.
  std::filesystem::path file;
  Owned<VkPipelineCache> cache;
  size_t savedBytes = 0;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_PIPELINECACHE_H
