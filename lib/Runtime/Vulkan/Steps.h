#ifndef POSTFUSE_RUNTIME_VULKAN_STEPS_H
#define POSTFUSE_RUNTIME_VULKAN_STEPS_H

#include "Core/Plan/Module.h"
#include "Runtime/Vulkan/Commands.h"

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
/// shaders chosen for one set of extents.
class Steps {
public:
  /// `pipelines` and `module` have to outlive this.
  Steps(Device &device, Pipelines &pipelines, const Module &module, bool once,
        std::span<const int64_t> symbols);

  /// Records them, `repeats` times over. `regions` has the memory of each
  /// buffer that they use, by number. Only one recording may run at a time.
  void record(Commands &commands, std::span<const Region> regions,
              int repeats = 1) const;
  size_t count() const { return launches.size(); }

  /// A buffer that a step uses.
  struct Operand {
    unsigned buffer = 0;
    int64_t bytes = 0;
    bool isWritten = false;
  };
  std::span<const Operand> operandsOf(size_t number) const {
    return launches[number].operands;
  }
  /// Records just one of them.
  void recordStep(Commands &commands, size_t number,
                  std::span<const Region> regions) const;

private:
  struct Launch {
    const Kernel *kernel = nullptr;
    const DeviceVariant *variant = nullptr;
    /// Null if the grid is empty.
    VkPipeline pipeline = VK_NULL_HANDLE;
    Grid grid;
    std::vector<Operand> operands;
    /// The offset of its tables in `data`.
    int64_t tables = 0;
    /// Its number in the plan; nothing for a step that runs once.
    std::optional<unsigned> step;
  };
  /// The push constants of each round of a launch.
  using Parameters = std::vector<PushConstants>;

  uint64_t valueOf(const ShaderParameter &parameter, const Launch &launch,
                   size_t round, std::span<const Region> regions) const;
  /// The push constants of each of `some`. Records that the other parameters
  /// are written to `overflow`.
  std::vector<Parameters> passParameters(Commands &commands,
                                         std::span<const Launch> some,
                                         std::span<const Region> regions) const;
  void recordLaunch(Commands &commands, const Launch &launch,
                    const Parameters &parameters,
                    std::span<const Region> regions) const;
  /// Records what `kernel` sets to zero before it runs.
  void clear(Commands &commands, const Kernel &kernel,
             std::span<const Region> regions) const;

  std::vector<int64_t> symbols;
  std::vector<Launch> launches;
  /// A word of zeros, and then the tables of each launch.
  Region data;
  /// The parameters that launches have no push constants for.
  Region overflow;
  /// Where the launches that are split keep their partial results.
  Region scratch;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_STEPS_H
