#include "Runtime/Cpu/Launch/WeightsFetcher.h"

#include <algorithm>

namespace postfuse::cpu {

WeightsFetcher::WeightsFetcher(const PanelLayout &layout,
                               const ProductSchedule &schedule, int64_t depth,
                               int64_t turns, const Target &target)
    : turns(std::max<int64_t>(turns, 1)),
      blocksPerTask(std::max<int64_t>(ceilDiv(depth, schedule.blockDepth), 1)),
      blockBytes(layout.panelBytes / blocksPerTask) {
  // No turn reads more lines than this.
  constexpr int64_t mostPrefetches = 20;
  // The teeth are then more than a page apart, so each is a stream of its own.
  constexpr int64_t windowBytes = 128 << 10;
  const int64_t bytesPerTurn = ceilDiv(blockBytes, this->turns);
  int64_t lines =
      std::min(ceilDiv(bytesPerTurn, cacheLineBytes), mostPrefetches);

  // A turn takes some 48 cycles, and one stream brings a line in about 16.
  if (layout.isInMainMemory && target.memoryStreams > 1 &&
      schedule.rowBlocks == 1 && lines >= 2) {
    prefetchesPerTurn = lines;
    teeth = roundUp(target.memoryStreams, lines);
    blocksPerWindow = ceilDiv(windowBytes, blockBytes);
    return;
  }
  // A few rows read a panel in order and without a pause, and the processor
  // follows that by itself. It needs only a start on the next one.
  constexpr int64_t fewRows = 4;
  if (schedule.blockRows <= fewRows)
    lines /= 4;
  prefetchesPerTurn = std::max<int64_t>(lines, 1);
  step = std::min(ceilDiv(bytesPerTurn, prefetchesPerTurn), cacheLineBytes);
}

std::pair<int64_t, int64_t> WeightsFetcher::windowAt(int64_t block,
                                                     int64_t blocks) const {
  // The last one takes the blocks that are left over.
  const int64_t last = std::max<int64_t>(
      roundDown(blocks, blocksPerWindow) - blocksPerWindow, 0);
  if (block >= last)
    return {last, blocks - last};
  return {roundDown(block, blocksPerWindow), blocksPerWindow};
}

Microkernel::Fetch
WeightsFetcher::planComb(const std::byte *here, int64_t block, int64_t blocks,
                         std::span<const std::byte> later) const {
  const auto [first, count] = windowAt(block, blocks);
  const std::byte *start = later.data();
  int64_t bytes = std::ssize(later);
  if (first + count < blocks) {
    start = here + (first + count - block) * blockBytes;
    bytes = windowAt(first + count, blocks).second * blockBytes;
  } else if (!start) {
    return {here, 0, here + 1};
  }
  const int64_t spacing = bytes / teeth;
  const int64_t advance = ceilDiv(bytes, count * turns * prefetchesPerTurn);
  return {start + spacing * (block - first) / count, spacing,
          start + spacing * teeth, advance - spacing * teeth};
}

} // namespace postfuse::cpu
