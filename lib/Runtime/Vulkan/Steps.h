#ifndef POSTFUSE_RUNTIME_VULKAN_STEPS_H
#define POSTFUSE_RUNTIME_VULKAN_STEPS_H

#include "Runtime/Vulkan/Commands.h"
#include "Runtime/Vulkan/Launches.h"

namespace postfuse::vulkan {

/// The steps of a module that run once, or else those of each call, with their
/// shaders chosen for one set of extents.
class Steps {
public:
  /// What the steps need to know of a plan's buffers and symbols.
  struct Sizes {
    std::vector<int64_t> symbols;
    /// By buffer, for each that the steps use.
    std::vector<int64_t> bytes;
  };

  /// The module and the pipelines of `kinds` have to outlive this.
  Steps(StepKinds &kinds, const Capabilities &device, Sizes sizes);

  const Launches &launches() const { return *shared; }
  int64_t bytesOf(unsigned buffer) const { return sizes.bytes[buffer]; }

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

  /// Records them, `repeats` times over.
  void record(Commands &commands, const Memory &memory, int repeats = 1) const;
  /// Records just one of them.
  void recordStep(Commands &commands, size_t number,
                  const Memory &memory) const;

private:
  /// What the steps of one kind have in common at these sizes.
  struct Geometry {
    Grid grid;
    /// By store.
    std::vector<std::optional<Footprint>> footprints;
  };

  size_t roundsOf(const Launch &launch) const {
    return launch.pipeline ? geometries[launch.kind].grid.rounds.size() : 0;
  }
  uint64_t valueOf(const ShaderParameter &parameter, const Launch &launch,
                   size_t round, const Memory &memory) const;
  /// The push constants of each round of each of `some`. Records that the other
  /// parameters are written to memory.
  std::vector<PushConstants> passParameters(Commands &commands,
                                            std::span<const Launch> some,
                                            const Memory &memory) const;
  void recordLaunch(Commands &commands, const Launch &launch,
                    std::span<const PushConstants> rounds,
                    const Memory &memory) const;
  /// Records what `kernel` sets to zero before it runs.
  void clear(Commands &commands, const Kernel &kernel,
             const Memory &memory) const;

  Sizes sizes;
  /// By kind.
  std::vector<Geometry> geometries;
  std::shared_ptr<const Launches> shared;
  Region zeros;
  /// A multiple of regionAlignment. The parameters follow the partial results.
  int64_t scratchBytes = 0;
  int64_t overflowBytes = 0;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_STEPS_H
