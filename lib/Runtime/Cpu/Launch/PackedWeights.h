#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H

#include "Core/Support/AlignedMemory.h"
#include "Runtime/Cpu/Isa/CodeCache.h"
#include "Runtime/Cpu/Launch/Workers.h"
#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

/// Where the panels of a contraction's constant weights lie. A launch depends
/// on this, and not on the weights.
struct PanelLayout {
  PanelFormat format;
  /// The loops that were packed as the batch. They stay that in a launch whose
  /// source does not use one, as an empty tensor that was padded does not.
  std::vector<unsigned> batchAxes;
  int64_t panelCount, panelBytes, parametersOffset, sumsOffset;

  /// The offset of panel number `index` of one matrix of the batch.
  int64_t offsetOf(int64_t matrix, int64_t index) const {
    return (matrix * panelCount + std::min(index, panelCount - 1)) * panelBytes;
  }
  Panel panel(std::byte *weights, int64_t matrix, int64_t index) const {
    std::byte *units = weights + offsetOf(matrix, index);
    return {units, units + parametersOffset, units + sumsOffset};
  }

  bool operator==(const PanelLayout &) const = default;
};

struct PackedWeights {
  PanelLayout layout;
  AlignedMemory panels;
};

PackedWeights packWeights(CodeCache &cache, const Kernel &kernel,
                          std::byte *const *buffers, Workers &workers);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H
