#ifndef POSTFUSE_RUNTIME_VULKAN_RESIDENTMODULE_H
#define POSTFUSE_RUNTIME_VULKAN_RESIDENTMODULE_H

#include "Runtime/Vulkan/DeviceBuffers.h"
#include "Runtime/Vulkan/Steps.h"
#include "Runtime/Vulkan/Workspace.h"

namespace postfuse::vulkan {

/// A module whose constants are on a device.
struct ResidentModule {
  /// Uploads the constants, which `host` has by number, and runs the steps that
  /// run once.
  ResidentModule(std::shared_ptr<DeviceBuffers> memory, Module source,
                 std::span<const std::byte *const> host,
                 std::span<const int64_t> symbols);

  std::shared_ptr<DeviceBuffers> blocks;
  Device &device;
  /// Without the contents of its literals.
  Module module;
  Pipelines pipelines;
  /// Those of the steps of a call.
  StepKinds kinds;
  Workspaces workspaces;
  /// By buffer; empty for those that vary or that no call reads.
  std::vector<Region> constants;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_RESIDENTMODULE_H
