// A product's chain, as a tile program with the sums among its operands.

#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_PRODUCTCHAIN_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_PRODUCTCHAIN_H

#include "Runtime/Cpu/Launch/TileProgram.h"
#include "Runtime/Cpu/Schedule/ProductSchedule.h"

namespace postfuse::cpu {

/// The local arrays that the chain reads besides the kernel's loads.
enum ChainLocal : uint8_t { Accumulators, SourceSums, WeightsSums };

/// Whether the chain takes out what the format has added to each weight.
inline bool undoesOffset(const PanelFormat &format) {
  return format.offset != 0 && !format.quantizesSource;
}

/// With `mayBeOnSums`, microkernels run it if they can.
TileRecipe chainRecipe(const Kernel &kernel, const Product &product,
                       const PanelFormat &format, bool mayBeOnSums);

/// Whether microkernels can run the chain, and gain enough by it. They have its
/// code once for each vector of a tile, which takes time to generate.
bool isChainWorthInlining(const Kernel &kernel, const Product &product,
                          const PanelFormat &format,
                          const ProductSchedule &schedule,
                          const Target &target);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_PRODUCTCHAIN_H
