#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_SOURCEPACKER_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_SOURCEPACKER_H

#include "Runtime/Cpu/Launch/TileProgram.h"
#include "Runtime/Cpu/Schedule/ProductSchedule.h"

namespace postfuse::cpu {

/// Brings a block of a product's source into the form that the microkernel
/// reads, unless it has that: runs of consecutive elements of the dot
/// instruction's type, in blocks with headers if it is quantized.
class SourcePacker {
public:
  /// With `sums`, it also sums each row.
  SourcePacker(CodeCache &cache, ScratchLayout &layout, const Product &product,
               const PanelFormat &format, const ProductSchedule &schedule,
               bool sums);

  /// `block` has the depth as its columns, and starts at a multiple of the
  /// schedule's source depth. The sums start over at depth 0.
  Cursor pack(const Memory &memory, const Tile &block) const {
    if (program)
      runProgram(memory, block);
    if (access == SourceAccess::Packed)
      return {packed.in(memory.scratch), pitch};
    std::byte *matrix = memory.buffers[source.buffer] +
                        (source.base + source.outer.at(block.outer)) * width;
    if (access == SourceAccess::Strided)
      return {matrix + (source.rows.at(block.row) + block.column) * width,
              source.rows.at(1) * width};
    source.rows.tabulate(
        block.row, {rowOffsets.in(memory.scratch), size_t(block.rows)}, width);
    return {matrix, 0};
  }

  bool isIndirect() const { return access == SourceAccess::Indirect; }

  /// Points a microkernel at one of the rows that pack() gave, and at a block
  /// of the depth, `within` elements after their start.
  void point(Microkernel::Arguments &arguments, Cursor rows, std::byte *scratch,
             int64_t row, int64_t depthBlock, int64_t within) const {
    if (!isIndirect()) {
      arguments.source = {rows.address + row * rows.rowStep +
                              (within ? format.sourceBytes(within) : 0),
                          rows.rowStep};
      return;
    }
    arguments.source = rows;
    arguments.rowOffsets = rowOffsets.in(scratch) + row;
    arguments.segments = &segments[firstSegments[depthBlock]];
  }

  int32_t *rowSums(std::byte *scratch) const { return sums.in(scratch); }

private:
  void runProgram(const Memory &memory, const Tile &block) const;
  void quantize(const Memory &memory, const Tile &tile, std::byte *into) const;
  void listSegments(int64_t depth, int64_t blockDepth);

  PanelFormat format;
  SourceAccess access;
  TileOperand source;
  int64_t width, unitDepth;
  Tiling tiling;
  std::optional<TileProgram> program;
  /// The bytes from row to row in `packed`.
  int64_t pitch = 0;
  Region<> packed;
  Region<int32_t> sums;
  /// A tile before it is quantized.
  Region<float> floats;

  // Of an indirect source.
  Region<int64_t> rowOffsets;
  std::vector<Segment> segments;
  /// By block of the depth.
  std::vector<size_t> firstSegments;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_SOURCEPACKER_H
