// The choice of a device and of a step's variant, made on plain data.

#ifndef POSTFUSE_RUNTIME_VULKAN_SELECTION_H
#define POSTFUSE_RUNTIME_VULKAN_SELECTION_H

#include "Core/Plan/DeviceVariant.h"

namespace postfuse::vulkan {

/// What matters of a physical device.
struct Capabilities {
  /// From the least to the most preferred.
  enum class Kind : uint8_t { Software, Other, Integrated, Discrete };

  /// So many calls overlap at most.
  static constexpr uint32_t mostQueues = 4;

  std::string name;
  /// Tells apart the drivers that cannot read each other's pipeline caches.
  std::string driver;
  Kind kind = Kind::Other;
  /// What all shaders need and the device lacks, by the names of Vulkan.
  std::vector<std::string> missing;

  uint32_t invocations = 0;
  uint32_t sharedBytes = 0;
  /// The range of sizes that a shader can ask for; empty if it cannot ask.
  uint32_t leastSubgroupSize = 1;
  uint32_t mostSubgroupSize = 0;
  std::vector<MatrixShape> matrices;
  /// Whether shaders can compute in f64, as IEEE 754 says.
  bool hasDoubles = false;
  /// Whether it can skip dispatches, by VK_EXT_conditional_rendering.
  bool testsConditions = false;
  /// Whether it ends loops after Split::loopLimit iterations.
  bool limitsLoops = false;
  /// Whether it keeps f16 subnormals unasked, and may not be asked to.
  bool keepsSubnormalsUnasked = false;

  /// The workgroups along either side of a dispatch.
  uint32_t groupsPerSide = 0;
  uint64_t allocationBytes = 0;
  uint32_t queueFamily = 0;
  uint32_t queues = 1;
  /// The seconds in a tick of the queue's clock, and its bits; 0 if it has
  /// none.
  double tickSeconds = 0;
  uint32_t tickBits = 0;
};

std::string describe(const Capabilities &device);

/// The number of the device that `wanted` names; see createBackend().
size_t selectDevice(std::span<const Capabilities> devices,
                    std::string_view wanted);

/// The first variant that can run on `device` with `symbols`. If there is none,
/// the Error says what stands in the way of the last.
const DeviceVariant &selectVariant(std::span<const DeviceVariant> variants,
                                   const Capabilities &device,
                                   std::span<const int64_t> symbols);

/// What a variant dispatches at some extents.
struct Grid {
  int64_t tiles = 0;
  /// See Split.
  int64_t parts = 1;
  int64_t partLength = 0;
  int64_t scratchBytes = 0;
  /// The width and the height of each round's dispatch. There is none if the
  /// grid is empty.
  std::vector<std::array<uint32_t, 2>> rounds;
};

Grid gridOf(const DeviceVariant &variant, const Capabilities &device,
            std::span<const int64_t> symbols);

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_SELECTION_H
