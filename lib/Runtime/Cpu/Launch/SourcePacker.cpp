#include "Runtime/Cpu/Launch/SourcePacker.h"

#include "Core/Scalar/Encoding.h"

#include <cstring>

namespace postfuse::cpu {
namespace {

enum SourceBuffer : uint8_t { PackedRows, RowSums };

/// A tile that suits a transposed source too, and fits in L1 as f32.
constexpr int64_t tileRows = 16, tileDepth = 256;

} // namespace

SourcePacker::SourcePacker(CodeCache &cache, ScratchLayout &layout,
                           const Product &product, const PanelFormat &format,
                           const ProductSchedule &schedule, bool withSums)
    : access(format.accessTo(product)), source(product.source()),
      width(byteSize(format.source, 1)), unitDepth(format.unitDepth()),
      sums(layout.reserve<int32_t>(schedule.blockRows)) {
  const int64_t blockRows = schedule.blockRows,
                blockDepth = schedule.sourceDepth;
  if (isIndirect()) {
    rowOffsets = layout.reserve<int64_t>(blockRows);
    listSegments(product.depth.extent, schedule.blockDepth);
  }
  const bool inPlace = access != SourceAccess::Packed;
  if (inPlace && !withSums)
    return;

  TileRecipe recipe;
  Scalar value = recipe.load(source);
  value = format.dot == Dot::F32 ? decodeToFloat(value, source.type)
                                 : integerValue(value, source.type);
  if (!inPlace) {
    // An odd number of cache lines spreads the rows over the sets of L1.
    pitch =
        (ceilDiv(roundUp(blockDepth, unitDepth) * width, cacheLineBytes) | 1) *
        cacheLineBytes;
    packed = layout.reserve(blockRows * pitch);
    recipe.store(
        TileOperand::inLocal(PackedRows, format.source, pitch / width, 1),
        value);
  }
  if (withSums)
    recipe.store(
        TileOperand::inLocal(RowSums, ElementType::S32, 1, 0),
        recipe.builder.apply(Primitive::ReduceAdd, ScalarType::I32, {value}));

  const int64_t depth = product.depth.extent;
  const bool consecutive = source.columns.contiguousLength(depth) == depth &&
                           source.rows.isLinear() &&
                           bitWidth(source.type) > 4 &&
                           !source.outer.isGuarded();
  // Unless something is staged, a tile may as well be whole rows.
  const int64_t columns =
      consecutive || blockDepth < depth ? blockDepth : tileDepth;
  tiling = {product.rows.extent, depth, consecutive ? blockRows : tileRows,
            std::clamp<int64_t>(depth, 1, columns)};
  program.emplace(cache, layout, std::move(recipe), tiling);
}

void SourcePacker::listSegments(int64_t depth, int64_t blockDepth) {
  constexpr int64_t stepBytes = 4;
  for (int64_t k = 0; k < depth;) {
    if (k % blockDepth == 0)
      firstSegments.push_back(segments.size());
    const Run run = source.columns.runAt(
        k, std::min(depth - k, blockDepth - k % blockDepth));
    segments.push_back({run.offset * width, run.length * width / stepBytes});
    k += run.length;
  }
}

void SourcePacker::runProgram(const Memory &memory, const Tile &block) const {
  int32_t *firstSum = sums.in(memory.scratch);
  if (block.column == 0)
    std::fill_n(firstSum, block.rows, 0);
  std::byte *firstRow = packed.in(memory.scratch);
  const int64_t padding = roundUp(block.columns, unitDepth) - block.columns;
  for (int64_t row = 0; padding != 0 && row < block.rows; ++row)
    std::memset(firstRow + row * pitch + block.columns * width, 0,
                padding * width);

  for (int64_t row = 0; row < block.rows; row += tiling.tileRows)
    for (int64_t k = 0; k < block.columns; k += tiling.tileColumns) {
      const std::array locals = {firstRow + row * pitch + k * width,
                                 reinterpret_cast<std::byte *>(firstSum + row)};
      program->run({memory.buffers, locals.data(), memory.scratch},
                   {block.outer, block.row + row,
                    std::min(tiling.tileRows, block.rows - row),
                    block.column + k,
                    std::min(tiling.tileColumns, block.columns - k)});
    }
}

} // namespace postfuse::cpu
