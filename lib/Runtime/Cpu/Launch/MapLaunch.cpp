#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/Parallel.h"
#include "Runtime/Cpu/Launch/TileProgram.h"
#include "Runtime/Cpu/Schedule/TileSchedule.h"

namespace postfuse::cpu {
namespace {

TileRecipe recipeOf(const Kernel &kernel, const TileSchedule &schedule) {
  TileRecipe recipe;
  recipe.streaming = schedule.streaming;
  recipe.includeKernel(kernel, schedule.grid, 0);
  return recipe;
}

class MapLaunch final : public Launch {
public:
  MapLaunch(CodeCache &cache, const Kernel &kernel,
            const TileSchedule &schedule)
      : tiling(schedule.tiling), workerCount(schedule.workers),
        streaming(schedule.streaming),
        rowTiles(ceilDiv(tiling.rows, tiling.tileRows)),
        columnTiles(ceilDiv(tiling.columns, tiling.tileColumns)),
        tiles(schedule.grid.outer.extent * rowTiles * columnTiles),
        program(cache, layout, recipeOf(kernel, schedule), tiling) {
    if (isPlainCopy(kernel))
      copied = {kernel.loads[0].buffer, kernel.stores[0].access.buffer};
  }

  size_t scratchBytes() const override { return layout.bytes(); }
  int workers() const override { return workerCount; }

  void run(const Frame &frame) const override {
    if (copied && frame.buffers[copied->first] == frame.buffers[copied->second])
      return;
    runShares(frame, workerCount, layout.bytes(), tiles,
              [&](int64_t begin, int64_t end, std::byte *scratch) {
                for (int64_t index = begin; index < end; ++index)
                  program.run({frame.buffers, nullptr, scratch}, tileAt(index));
                if (streaming)
                  finishStreaming();
              });
  }

private:
  Tile tileAt(int64_t index) const {
    const int64_t column = index % columnTiles * tiling.tileColumns;
    const int64_t row = index / columnTiles % rowTiles * tiling.tileRows;
    return {index / columnTiles / rowTiles, row,
            std::min(tiling.tileRows, tiling.rows - row), column,
            std::min(tiling.tileColumns, tiling.columns - column)};
  }

  Tiling tiling;
  int workerCount;
  bool streaming;
  int64_t rowTiles, columnTiles, tiles;
  ScratchLayout layout;
  TileProgram program;
  /// The two buffers, if the kernel only copies.
  std::optional<std::pair<unsigned, unsigned>> copied;
};

} // namespace

std::unique_ptr<Launch> compileMap(CodeCache &cache, const Kernel &kernel,
                                   int workers) {
  return std::make_unique<MapLaunch>(
      cache, kernel, scheduleMap(kernel, cache.target(), workers));
}

} // namespace postfuse::cpu
