#include "Runtime/Cpu/Launch/SourcePacker.h"

#include "Core/Scalar/Encoding.h"

#include <cstring>

namespace postfuse::cpu {
namespace {

enum SourceBuffer : uint8_t { PackedRows, RowSums };

/// A tile that suits a transposed source too, and fits in L1 as f32.
constexpr int64_t tileRows = 16, tileDepth = 256;

Tiling chooseTiling(const Product &product, const PanelFormat &format,
                    const ProductSchedule &schedule) {
  const TileOperand source = product.source();
  const int64_t depth = product.depth.extent;
  const bool consecutive = source.columns.contiguousLength(depth) == depth &&
                           source.rows.isLinear() &&
                           bitWidth(source.type) > 4 &&
                           !source.outer.isGuarded();
  // Unless something is staged, a tile may as well be whole rows.
  int64_t rows = consecutive ? schedule.blockRows : tileRows;
  int64_t columns = schedule.sourceDepth;
  if (!consecutive && columns >= depth)
    columns = format.quantizesSource ? roundDown(tileDepth, format.groupDepth)
                                     : tileDepth;
  if (format.quantizesSource)
    rows = std::clamp<int64_t>(tileRows * tileDepth / columns, 1, rows);
  return {product.rows.extent, depth, rows,
          std::clamp<int64_t>(depth, 1, columns)};
}

} // namespace

SourcePacker::SourcePacker(CodeCache &cache, ScratchLayout &layout,
                           const Product &product, const PanelFormat &format,
                           const ProductSchedule &schedule, bool withSums)
    : format(format), access(format.accessTo(product)),
      source(product.source()), width(byteSize(format.source, 1)),
      unitDepth(format.unitDepth()),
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

  tiling = chooseTiling(product, format, schedule);
  TileOperand rows{};
  if (!inPlace) {
    // An odd number of cache lines spreads the rows over the sets of L1.
    const int64_t bytes = format.sourceBytes(roundUp(blockDepth, unitDepth));
    pitch = (ceilDiv(bytes, cacheLineBytes) | 1) * cacheLineBytes;
    packed = layout.reserve(blockRows * pitch);
    rows = TileOperand::inLocal(PackedRows, format.source, pitch / width, 1);
  }
  if (format.quantizesSource) {
    floats = layout.reserve<float>(tiling.tileRows * tiling.tileColumns);
    rows = TileOperand::inLocal(PackedRows, ElementType::F32,
                                tiling.tileColumns, 1);
  }

  TileRecipe recipe;
  Scalar value = recipe.load(source);
  if (!format.sumsFloats())
    value = integerValue(value, source.type);
  else if (rows.type != source.type)
    value = encodeFloat(decodeToFloat(value, source.type), rows.type);
  if (!inPlace)
    recipe.store(rows, value);
  if (withSums)
    recipe.store(
        TileOperand::inLocal(RowSums, ElementType::S32, 1, 0),
        recipe.builder.apply(Primitive::ReduceAdd, ScalarType::I32, {value}));
  program.emplace(cache, layout, std::move(recipe), tiling);
}

void SourcePacker::listSegments(int64_t depth, int64_t blockDepth) {
  for (int64_t k = 0; k < depth;) {
    if (k % blockDepth == 0)
      firstSegments.push_back(segments.size());
    const Run run = source.columns.runAt(
        k, std::min(depth - k, blockDepth - k % blockDepth));
    segments.push_back(
        {run.offset * width, run.length * width / format.stepBytes()});
    k += run.length;
  }
}

void SourcePacker::runProgram(const Memory &memory, const Tile &block) const {
  int32_t *firstSum = sums.in(memory.scratch);
  if (block.column == 0)
    std::fill_n(firstSum, block.rows, 0);
  std::byte *firstRow = packed.in(memory.scratch);
  // The weights are 0 there, which is enough unless the source may be NaN.
  const int64_t padding =
      format.sumsFloats() ? roundUp(block.columns, unitDepth) - block.columns
                          : 0;
  for (int64_t row = 0; padding != 0 && row < block.rows; ++row)
    std::memset(firstRow + row * pitch + block.columns * width, 0,
                padding * width);

  for (int64_t row = 0; row < block.rows; row += tiling.tileRows)
    for (int64_t k = 0; k < block.columns; k += tiling.tileColumns) {
      const std::array locals = {firstRow + row * pitch + format.sourceBytes(k),
                                 reinterpret_cast<std::byte *>(firstSum + row)};
      const Tile tile{block.outer, block.row + row,
                      std::min(tiling.tileRows, block.rows - row),
                      block.column + k,
                      std::min(tiling.tileColumns, block.columns - k)};
      if (format.quantizesSource)
        quantize(memory, tile, locals[PackedRows]);
      else
        program->run({memory.buffers, locals.data(), memory.scratch}, tile);
    }
}

void SourcePacker::quantize(const Memory &memory, const Tile &tile,
                            std::byte *into) const {
  float *rows = floats.in(memory.scratch);
  auto *stage = reinterpret_cast<std::byte *>(rows);
  program->run({memory.buffers, &stage, memory.scratch}, tile);
  for (int64_t row = 0; row < tile.rows; ++row)
    quantizeBlocks(format, rows + row * tiling.tileColumns, tile.columns,
                   into + row * pitch);
}

} // namespace postfuse::cpu
