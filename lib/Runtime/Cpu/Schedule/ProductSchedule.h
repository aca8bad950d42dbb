#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTSCHEDULE_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTSCHEDULE_H

#include "Runtime/Cpu/Schedule/Arithmetic.h"
#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

/// Up to this depth a float sum has one accumulator. A longer one is taken in
/// blocks of about a quarter of it.
inline constexpr int64_t shortSumDepth = 1 << 14;

/// How a product is cut up. From the outside in, the loops go over the batch,
/// blocks of rows, panels, blocks of the depth, tiles of rows, and strips. The
/// first three make the tasks that workers share. So a block of a panel stays
/// in L2 while all tiles of a row block use it, and a tile of the source stays
/// in L1 for all strips.
struct ProductSchedule {
  /// The first `tallTiles` tiles have one bundle more than `tileRows`. Heights
  /// that are this even leave no last tile too short to keep the multipliers
  /// busy.
  int64_t tiles, tileRows, tallTiles;
  Bundle bundle;
  int64_t rowBlocks;
  /// The most rows in a block.
  int64_t blockRows;
  /// The chain runs after this many tiles.
  int64_t tilesPerChain;

  int64_t panels;
  int stripVectors;

  int64_t blockDepth;
  /// If the sums are long, the depth of a block of them, which does not depend
  /// on the rows. It is a multiple of `blockDepth`.
  int64_t sumDepth = 0;
  /// The depth of the source that is packed at a time: all of it, or a block.
  int64_t sourceDepth;

  int workers;
  /// Where the tasks do not go evenly among the workers, each has this many
  /// parts of its tiles, and two workers may share one.
  int64_t partsPerTask = 1;

  int64_t firstRowOf(int64_t tile) const {
    return tile * tileRows + std::min(tile, tallTiles) * bundle.rows;
  }
  int64_t mostTileRows() const { return firstRowOf(1); }
  int64_t firstTileOf(int64_t rowBlock) const {
    return rowBlocks == 1 ? rowBlock * tiles
                          : startOfPart(tiles, rowBlock, rowBlocks);
  }
};

/// The product has at least one result. `prepacked` says whether its weights
/// are in panels already.
ProductSchedule scheduleProduct(const Product &product,
                                const PanelFormat &format, bool prepacked,
                                const Target &target, int workers);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTSCHEDULE_H
