#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H

#include "Core/Support/AlignedMemory.h"
#include "Runtime/Cpu/Jit.h"
#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

/// All panels of a contraction's constant weights.
class PackedWeights {
public:
  PackedWeights(CodeCache &cache, const Kernel &kernel,
                std::byte *const *buffers, Workers &workers);

  const PanelFormat &format() const { return panelFormat; }

  /// The loops that were packed as the batch. They stay that in a launch whose
  /// source does not use one, as an empty tensor that was padded does not.
  std::span<const unsigned> batchAxes() const { return batch; }

  /// Panel number `index` of one matrix of the batch.
  Panel panel(int64_t matrix, int64_t index) const {
    const int64_t number =
        matrix * panelCount + std::min(index, panelCount - 1);
    std::byte *units = storage.data() + number * panelBytes;
    return {units, units + parametersOffset, units + sumsOffset};
  }

private:
  /// With `onlyIfNarrow`, it gives up at the first panel that is not narrow.
  bool tryPack(CodeCache &cache, const Kernel &kernel, const Product &product,
               const Frame &frame, bool onlyIfNarrow);
  PanelFormat panelFormat;
  std::vector<unsigned> batch;
  int64_t panelCount, panelBytes, parametersOffset, sumsOffset;
  AlignedMemory storage;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PACKEDWEIGHTS_H
