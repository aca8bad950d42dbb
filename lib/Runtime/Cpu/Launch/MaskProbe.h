#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_MASKPROBE_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_MASKPROBE_H

#include "Runtime/Cpu/Launch/TileProgram.h"
#include "Runtime/Cpu/Schedule/ProductLoops.h"

namespace postfuse::cpu {

/// Finds the tiles of a product whose sums its chain throws away, as a causal
/// mask, a window or a length does with `select(mask, sum, -inf)`.
class MaskProbe {
public:
  /// Nothing if the chain always needs its sums. `tiling` is the chain's.
  static std::optional<MaskProbe> find(CodeCache &cache, ScratchLayout &layout,
                                       const Kernel &kernel,
                                       const Product &product,
                                       const Tiling &tiling);

  /// Whether the chain needs any sum of `block`, which may have any rows.
  bool needsSums(const Memory &memory, const Tile &block) const;

private:
  MaskProbe(TileProgram program, int64_t tileRows)
      : program(std::move(program)), tileRows(tileRows) {}

  TileProgram program;
  int64_t tileRows;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_MASKPROBE_H
