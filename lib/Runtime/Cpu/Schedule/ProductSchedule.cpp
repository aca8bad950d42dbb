#include "Runtime/Cpu/Schedule/ProductSchedule.h"

#include <bit>
#include <numeric>

namespace postfuse::cpu {
namespace {

/// The most scratch memory that a worker spends on the packed source.
constexpr int64_t maxSourceBytes = 1 << 20;
/// Each row block reads all weights again. From this many rows on, even main
/// memory keeps up with that.
constexpr int64_t minBlockRows = 192;
/// Bounds the sums that wait between blocks of the depth.
constexpr int64_t maxBlockRows = 512;
/// The rows of a chain that transposes: enough for a cache line of bytes.
constexpr int64_t transposedRows = 64;
/// With this many tasks each, workers differ by too little to matter.
constexpr int64_t tasksPerWorker = 16;

/// What the depth of every block is a multiple of.
int64_t depthGranule(const PanelFormat &format, const Target &target) {
  return std::lcm<int64_t>(std::max<int64_t>(format.groupDepth, 1),
                           target.lanes());
}

/// The most vectors that a tile of `rows` rows has registers for.
int stripVectors(const Target &target, int rows, const PanelFormat &format) {
  if (const int all = format.vectorsFor(format.columns, target.lanes());
      target.fitsRegisters(rows, all))
    return all;
  int vectors = maxPanelColumns / target.lanes();
  while (!target.fitsRegisters(rows, vectors))
    vectors /= 2;
  return vectors;
}

/// The bundle that gives an indirect source the tallest tiles.
Bundle chooseBundle(const Product &product, const PanelFormat &format,
                    const Target &target, int mostRows) {
  const Term &rows = product.rows.terms[Product::Source];
  const auto heightOf = [&](int bundle) {
    return std::min(mostRows / bundle, target.tileRows) * bundle;
  };
  Bundle best;
  for (int bundle = 2; bundle <= mostRows; ++bundle) {
    if (heightOf(bundle) <= heightOf(best.rows) ||
        product.rows.extent % bundle != 0)
      continue;
    const auto parts = rows.split(product.rows.extent, bundle);
    // The code has the pitch in its displacements, several times over.
    if (parts && parts->second.isLinear() &&
        std::abs(parts->second.at(1)) < 1 << 20)
      best = {bundle,
              int32_t(parts->second.at(1) * byteSize(format.source, 1))};
  }
  return best;
}

/// The most rows in a tile. Each height needs code of its own, which a small
/// product whose shape changes would spend its time on.
int chooseMostRows(const Product &product, const PanelFormat &format,
                   bool isIndirect, bool prepacked, const Target &target) {
  // Rows that are a page apart share a set of L1.
  constexpr int mostStridedRows = 12, mostIndirectRows = 14;
  constexpr int64_t manyRows = 48;
  const int64_t rows = product.rows.extent;
  // One tile with narrower strips reads and decodes each weight once.
  if (prepacked && !isIndirect && format.spread == 1 &&
      rows <= mostStridedRows && target.fitsRegisters(rows, 2))
    return std::max<int>(target.tileRows, rows);
  // A narrow panel leaves registers for more rows, which then share its loads.
  int most = target.tileRows;
  while (rows >= manyRows &&
         most < (isIndirect ? mostIndirectRows : mostStridedRows) &&
         target.fitsRegisters(
             most + 1, format.vectorsFor(format.columns, target.lanes())))
    ++most;
  return most;
}

void chooseTiles(ProductSchedule &schedule, const Product &product,
                 const PanelFormat &format, bool prepacked,
                 const Target &target) {
  const bool isIndirect = format.accessTo(product) == SourceAccess::Indirect;
  const int most =
      chooseMostRows(product, format, isIndirect, prepacked, target);
  int64_t perTile = most;
  if (isIndirect) {
    schedule.bundle = chooseBundle(product, format, target, most);
    perTile = std::min(most / schedule.bundle.rows, target.tileRows);
  }
  const int64_t bundles = product.rows.extent / schedule.bundle.rows;
  schedule.tiles = ceilDiv(bundles, perTile);
  schedule.tileRows = bundles / schedule.tiles * schedule.bundle.rows;
  schedule.tallTiles = bundles % schedule.tiles;
}

int64_t chooseBlockDepth(const Product &product, const PanelFormat &format,
                         const ProductSchedule &schedule, bool prepacked,
                         const Target &target) {
  const int64_t depth = std::max<int64_t>(product.depth.extent, 1);
  if (format.spread != 1)
    return depth;
  const bool oneStrip =
      schedule.stripVectors * target.lanes() >= format.columns;
  // The next block arrives while this one is in use, and the source passes by.
  int64_t bytes = target.level2Bytes / 4;
  int64_t rowBytes = byteSize(format.source, format.columns);
  if (schedule.tiles == 1 && !(oneStrip && prepacked)) {
    // Nothing is used twice, except that strips share cache lines and packing
    // hands its panel over.
    bytes = target.level1Bytes / 2;
    rowBytes = byteSize(format.stored, format.columns);
  }
  bytes = std::min(bytes, maxSourceBytes / 4);

  const int64_t granule = depthGranule(format, target);
  const int64_t blocks = ceilDiv(depth, std::max(bytes / rowBytes, granule));
  return std::min(roundUp(ceilDiv(depth, blocks), granule), depth);
}

/// Starting the chain costs as much as a few steps of a tile. So shallow tiles
/// share a start, as long as their sums stay in L1.
int64_t tilesWorthAChain(const Product &product, const PanelFormat &format,
                         int64_t height) {
  constexpr int64_t stepsWorthAChain = 256, mostRows = 48;
  const int64_t steps = ceilDiv(product.depth.extent, format.stepDepth()) *
                        format.columns * format.spread / maxPanelColumns;
  return std::clamp<int64_t>(stepsWorthAChain / std::max<int64_t>(steps, 1), 1,
                             mostRows / height);
}

bool chainTransposes(const Product &product) {
  for (size_t i = Product::Chain; i < product.accesses.size(); ++i)
    if (product.columns.terms[i].step() > 1 &&
        product.rows.terms[i].step() == 1)
      return true;
  return false;
}

/// Workers that split the rows each read all weights. Those that split the
/// panels each read all of the source, and hand the next kernel a result that
/// is half in the other's cache.
void shareAmongWorkers(ProductSchedule &schedule, const Product &product,
                       const PanelFormat &format) {
  const auto isUneven = [&](int64_t tasks) {
    return tasks % schedule.workers != 0 &&
           tasks < tasksPerWorker * schedule.workers;
  };
  const double depth = product.depth.extent, columns = product.columns.extent;
  const double weightsBits = depth * columns * bitWidth(format.stored);
  const double rowBits =
      bitWidth(format.source) *
      (columns + product.source().columns.contiguousLength(depth));
  const int64_t batch = product.batch.extent;
  // Weights are fetched ahead and never change, so they cost less.
  constexpr double weightsShare = 0.25;
  const bool splitsRows =
      weightsShare * weightsBits < rowBits * product.rows.extent;
  while (splitsRows && schedule.rowBlocks < schedule.tiles &&
         isUneven(batch * schedule.rowBlocks))
    ++schedule.rowBlocks;
  if (isUneven(batch * schedule.rowBlocks * schedule.panels))
    schedule.partsPerTask = std::min<int64_t>(
        schedule.workers, schedule.tiles / schedule.rowBlocks);
}

} // namespace

ProductSchedule scheduleProduct(const Product &product,
                                const PanelFormat &format, bool prepacked,
                                const Target &target, int workers) {
  const int64_t rows = product.rows.extent, depth = product.depth.extent;
  ProductSchedule schedule;
  chooseTiles(schedule, product, format, prepacked, target);
  const int64_t height = schedule.mostTileRows();
  schedule.tilesPerChain = chainTransposes(product)
                               ? ceilDiv(transposedRows, height)
                               : tilesWorthAChain(product, format, height);
  schedule.panels = ceilDiv(product.columns.extent, format.columns);
  schedule.stripVectors = stripVectors(target, height, format);
  schedule.blockDepth =
      chooseBlockDepth(product, format, schedule, prepacked, target);
  if (depth > shortSumDepth && format.sumsFloats()) {
    const int64_t granule = depthGranule(format, target);
    const auto roundToPower = [&](int64_t wanted) -> int64_t {
      return granule * std::bit_floor<uint64_t>(ceilDiv(wanted, granule));
    };
    schedule.sumDepth = roundToPower(shortSumDepth / 4);
    schedule.blockDepth =
        std::min(roundToPower(schedule.blockDepth), schedule.sumDepth);
  }

  const int64_t rowBytes = format.sourceBytes(depth) + cacheLineBytes;
  int64_t blockRows =
      std::clamp(target.level2Bytes / 2 / rowBytes, minBlockRows, maxBlockRows);

  schedule.sourceDepth = std::max<int64_t>(depth, 1);
  if (format.accessTo(product) == SourceAccess::Packed) {
    // A source that is too deep is packed again for each panel.
    if (std::min<int64_t>(rows, 4 * target.tileRows) * rowBytes >
        maxSourceBytes)
      schedule.sourceDepth = schedule.blockDepth;
    blockRows = std::min(
        blockRows, maxSourceBytes / format.sourceBytes(schedule.sourceDepth));
  }
  schedule.rowBlocks =
      ceilDiv(schedule.tiles, std::max<int64_t>(blockRows / height, 1));

  // A core does two dot instructions in a cycle, or reads 16 bytes of weights.
  const double vectors = double(product.batch.extent) * schedule.panels *
                         format.vectorsFor(format.columns, target.lanes());
  const double cyclesPerStep = std::max(
      rows / 2.0, format.columnBytes() * target.lanes() / 16.0 / format.spread);
  schedule.workers = workersFor(
      vectors * (cyclesPerStep * depth / format.stepDepth() + 2.0 * rows),
      workers);
  shareAmongWorkers(schedule, product, format);
  schedule.blockRows = ceilDiv(schedule.tiles, schedule.rowBlocks) * height;
  return schedule;
}

} // namespace postfuse::cpu
