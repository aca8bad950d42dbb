#ifndef POSTFUSE_RUNTIME_CPU_BINDING_H
#define POSTFUSE_RUNTIME_CPU_BINDING_H

#include "Core/Plan/Symbols.h"
#include "Runtime/Cpu/Jit.h"

namespace postfuse::cpu {

/// What all plans of one back end share.
struct Machine {
  Machine(const Target &target, std::shared_ptr<Workers> threads)
      : workers(std::move(threads)), jit(target, workers->count()) {}

  std::shared_ptr<Workers> workers;
  Jit jit;
};

/// A plan's constants, as calls read them.
struct Constants {
  struct Weights {
    /// The packed weights' own, but with the axes of the step's kernel.
    PanelLayout layout;
    std::shared_ptr<const PackedWeights> packed;
  };

  /// By step; present for a contraction whose weights are packed.
  std::vector<std::optional<Weights>> weights;
  /// The constant buffers that calls read as they are, with their numbers.
  std::vector<std::pair<unsigned, SharedBytes>> buffers;
};

/// Runs the steps that run once, and packs the constant weights of the others.
/// The last two arguments are those of Backend::bind.
Constants bindConstants(Machine &machine, const Plan &plan,
                        std::span<const std::byte *const> buffers,
                        const BoundSymbols &symbols);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_BINDING_H
