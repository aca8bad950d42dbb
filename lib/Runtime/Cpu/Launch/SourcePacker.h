#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_SOURCEPACKER_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_SOURCEPACKER_H

#include "Runtime/Cpu/Launch/TileProgram.h"
#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

/// Brings a block of a product's source into the form that the microkernel
/// reads: rows of consecutive elements of the dot instruction's type.
class SourcePacker {
public:
  /// Blocks have at most `blockRows` rows, and start at a multiple of
  /// `blockDepth`. With `sums`, it also sums each row.
  SourcePacker(CodeCache &cache, ScratchLayout &layout, const Product &product,
               const PanelFormat &format, int64_t blockRows, int64_t blockDepth,
               bool sums);

  /// `block` has the depth as its columns. The sums start over at depth 0.
  Cursor pack(const Memory &memory, const Tile &block) const {
    if (program)
      runProgram(memory, block);
    if (pitch != 0)
      return {packed.in(memory.scratch), pitch};
    const int64_t offset = source.base + source.outer.at(block.outer) +
                           source.rows.at(block.row) + block.column;
    return {memory.buffers[source.buffer] + offset * width,
            source.rows.at(1) * width};
  }

  int32_t *rowSums(std::byte *scratch) const { return sums.in(scratch); }

private:
  void runProgram(const Memory &memory, const Tile &block) const;

  TileOperand source;
  int64_t width, unitDepth;
  Tiling tiling;
  std::optional<TileProgram> program;
  /// The bytes from row to row in `packed`; 0 if the source stays in place.
  int64_t pitch = 0;
  Region<> packed;
  Region<int32_t> sums;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_SOURCEPACKER_H
