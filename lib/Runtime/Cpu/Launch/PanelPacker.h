#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PANELPACKER_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PANELPACKER_H

#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/TileProgram.h"

namespace postfuse::cpu {

/// Copies weights with any index map into panels.
class PanelPacker {
public:
  PanelPacker(CodeCache &cache, ScratchLayout &layout, const Kernel &kernel,
              const Product &product, const PanelFormat &format);

  /// Packs `depth` rows from `first`, which starts a group, of the panel that
  /// starts at `column`. The sums start over at row 0.
  void pack(const Memory &memory, int64_t batch, int64_t column, int64_t first,
            int64_t depth, const Panel &into) const;

private:
  void packParameters(const Memory &memory, Tile rows, std::byte *into) const;

  PanelFormat format;
  int64_t columnExtent;
  std::optional<TileProgram> weights, parameters;
  /// Rows of the depth before they are interleaved into units.
  Region<> plain;
  Interleave interleave;
  /// The rows that are packed at a time.
  int64_t packedRows;
};

/// The zero point of the weights, if it is one for all and they could hold it.
std::optional<int> findCommonZeroPoint(CodeCache &cache, const Kernel &kernel,
                                       std::byte *const *buffers);

/// Whether the program of `kernel` uses `sum`.
bool usesSum(const Kernel &kernel, Primitive sum);

/// Whether all columns have the same weights. One panel then serves for all.
bool repeatsColumns(const Product &product);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PANELPACKER_H
