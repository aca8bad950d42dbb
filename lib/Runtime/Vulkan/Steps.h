#ifndef POSTFUSE_RUNTIME_VULKAN_STEPS_H
#define POSTFUSE_RUNTIME_VULKAN_STEPS_H

#include "Core/Plan/Arena.h"
#include "Runtime/Vulkan/Commands.h"
#include "Runtime/Vulkan/Pipelines.h"

#include <set>

namespace postfuse::vulkan {

/// The steps of a module that run once, or else those of each call, with their
/// shaders chosen for one set of extents.
class Steps {
public:
  /// `pipelines` and `module` have to outlive this.
  Steps(Device &device, Pipelines &pipelines, const Module &module, bool once,
        std::span<const int64_t> symbols);

  /// What a recording runs on.
  struct Memory {
    /// By number, for each buffer that the steps use.
    std::vector<Region> buffers;
    /// It has ownBytes().
    Region own;
  };
  /// The memory that they need for partial results, and for the parameters
  /// that launches have no push constants for.
  int64_t ownBytes() const { return scratchBytes + overflowBytes; }

  /// The plan's `lifetimes`, as they are where a shader absorbs other steps.
  std::vector<Lifetime> adjust(std::vector<Lifetime> lifetimes) const;
  /// Whether a shader reads `buffer` on behalf of a step that it absorbs.
  bool readsLate(unsigned buffer) const { return readLate.contains(buffer); }

  /// Records them, `repeats` times over.
  void record(Commands &commands, const Memory &memory, int repeats = 1) const;
  size_t count() const { return launches.size(); }

  /// A buffer that a step uses.
  struct Operand {
    unsigned buffer = 0;
    int64_t bytes = 0;
    bool isWritten = false;
    std::optional<Footprint> footprint;
  };
  std::span<const Operand> operandsOf(size_t number) const {
    return launches[number].operands;
  }
  /// Records just one of them.
  void recordStep(Commands &commands, size_t number,
                  const Memory &memory) const;

private:
  struct Launch {
    /// Null if a later launch absorbs it.
    const Kernel *kernel = nullptr;
    const DeviceVariant *variant = nullptr;
    /// Null if the grid is empty.
    const Pipeline *pipeline = nullptr;
    Grid grid;
    std::vector<Operand> operands;
    /// Its number in the plan; nothing for a step that runs once.
    std::optional<unsigned> step;
  };
  /// The push constants of each round of a launch.
  using Parameters = std::vector<PushConstants>;

  /// Has the last launch take the place of those that its variant absorbs.
  void absorbEarlierLaunches();
  uint64_t valueOf(const ShaderParameter &parameter, const Launch &launch,
                   size_t round, const Memory &memory) const;
  /// The push constants of each of `some`. Records that the other parameters
  /// are written to memory.
  std::vector<Parameters> passParameters(Commands &commands,
                                         std::span<const Launch> some,
                                         const Memory &memory) const;
  void recordLaunch(Commands &commands, const Launch &launch,
                    const Parameters &parameters, const Memory &memory) const;
  /// Records what `kernel` sets to zero before it runs.
  void clear(Commands &commands, const Kernel &kernel,
             const Memory &memory) const;

  std::vector<int64_t> symbols;
  std::vector<Launch> launches;
  Region zeros;
  /// A multiple of regionAlignment. The parameters follow the partial results.
  int64_t scratchBytes = 0;
  int64_t overflowBytes = 0;
  std::set<unsigned> readLate;
  /// The buffers that only absorbed steps store to.
  std::set<unsigned> unstored;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_STEPS_H
