#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H

#include "Core/Support/AlignedMemory.h"
#include "Runtime/Cpu/Launch/PanelPacker.h"
#include "Runtime/Cpu/Launch/Workers.h"

namespace postfuse::cpu {

/// Where the panels of a contraction's constant weights lie. A launch depends
/// on this, and not on the weights.
struct PanelLayout {
  PanelFormat format;
  /// The loops that were packed as the batch. They stay that in a launch whose
  /// source does not use one, as an empty tensor that was padded does not.
  std::vector<unsigned> batchAxes;
  int64_t panelCount, panelBytes, parametersOffset, sumsOffset;
  /// Whether so many other weights are read between two of its uses that no
  /// cache keeps these.
  bool isInMainMemory = false;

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

/// Whether two layouts, either of which may be null, are equal.
inline bool isSameLayout(const PanelLayout *one, const PanelLayout *other) {
  return one && other ? *one == *other : one == other;
}

/// Whether packing would not make large weights much larger, as it does if they
/// have very few columns or odd groups.
bool isWorthPacking(const Kernel &contraction, const Target &target);

/// Copies all weights of a contraction into panels.
class WeightsPacker {
public:
  WeightsPacker(CodeCache &cache, const Kernel &kernel, const Product &product,
                const PanelFormat &format);
  /// With the format that suits any values of the weights.
  WeightsPacker(CodeCache &cache, const Kernel &kernel);

  const PanelLayout &layout() const { return panels; }
  int64_t panelCount() const { return count; }
  int64_t bytes() const { return count * panels.panelBytes; }
  int64_t scratchBytes() const { return scratch.bytes(); }

  /// Packs panel `number`, counted over all matrices, and gives its place.
  Panel pack(const Memory &memory, int64_t number, std::byte *weights) const;
  void packAll(std::byte *const *buffers, std::byte *own,
               std::byte *weights) const;

private:
  PanelLayout panels;
  int64_t depth, count;
  ScratchLayout scratch;
  PanelPacker packer;
};

struct PackedWeights {
  PanelLayout layout;
  AlignedMemory panels;
};

PackedWeights packWeights(CodeCache &cache, const Kernel &kernel,
                          std::byte *const *buffers, Workers &workers);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H
