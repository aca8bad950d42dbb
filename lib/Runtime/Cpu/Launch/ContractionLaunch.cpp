// The chain is a tile program with the sums as an operand. Microkernels run it
// on their registers where they can, and else leave the sums of a few rows in
// scratch memory. See ProductSchedule for the order of the loops.

#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/LongSums.h"
#include "Runtime/Cpu/Launch/MaskProbe.h"
#include "Runtime/Cpu/Launch/PackedWeights.h"
#include "Runtime/Cpu/Launch/PanelPacker.h"
#include "Runtime/Cpu/Launch/Parallel.h"
#include "Runtime/Cpu/Launch/ProductChain.h"
#include "Runtime/Cpu/Launch/SourcePacker.h"
#include "Runtime/Cpu/Launch/WeightsFetcher.h"
#include "Runtime/Cpu/Schedule/ProductShare.h"

namespace postfuse::cpu {
namespace {

/// A shallower product has too little to skip to be worth the search.
constexpr int64_t leastSkippedDepth = 128;

/// A panel that stays in L1 needs no fetching, except for its first tile.
constexpr int64_t leastTilesOnL1 = 8;

/// A few rows spend their time on transposing deep weights, and fewer columns
/// at a time are fewer streams for the processor to follow.
PanelFormat formatForEachCall(const Kernel &kernel, const Product &product,
                              const Target &target) {
  constexpr int64_t leastDepth = 256, mostStreams = 32;
  PanelFormat format = choosePanelFormat(*kernel.contraction, product, target);
  if (product.rows.extent <= target.tileRows &&
      product.depth.extent >= leastDepth &&
      product.depth.terms[Product::Weights] == Term(1))
    format.columns = std::min(format.columns, mostStreams);
  return format;
}

class ContractionLaunch final : public Launch {
public:
  ContractionLaunch(CodeCache &cache, const Kernel &kernel,
                    const Product &product, int workers,
                    const PanelLayout *panels);

  size_t scratchBytes() const override { return layout.bytes(); }
  int workers() const override { return schedule.workers; }

  std::span<const std::byte> firstWeights(const std::byte *weights,
                                          int worker) const override {
    if (!fetcher)
      return {};
    worker %= schedule.workers;
    const ProductShare share(schedule,
                             startOfPart(parts, worker, schedule.workers),
                             startOfPart(parts, worker + 1, schedule.workers));
    return {weights + offsetOf(share.task),
            size_t(fetcher->firstBytes(share.tasks))};
  }

  void run(const Frame &frame) const override {
    runShares(frame, schedule.workers, layout.bytes(), parts,
              [&](int64_t begin, int64_t end, std::byte *scratch) {
                runTasks(frame, scratch, begin, end);
              });
  }

private:
  using Task = ProductShare::Task;

  /// What a worker carries from task to task.
  struct Work {
    ProductShare share;
    std::byte *weights;
    /// The packed weights that it needs after its last task.
    std::span<const std::byte> later;
    Cursor source;
  };

  /// The microkernels for one height of tile and one format of weights.
  struct Strips {
    SharedRoutine whole;
    /// For a strip that a panel's columns do not fill: [0] in all panels but
    /// the last, and [1] in that.
    std::array<SharedRoutine, 2> rest;
  };

  Strips generateStrips(CodeCache &cache, Microkernel kernel);
  int64_t offsetOf(const Task &task) const {
    return packed ? packed->offsetOf(task.batch, task.panel) : 0;
  }
  int64_t columnsOf(int64_t panel) const {
    return std::min(format.columns, columns - panel * format.columns);
  }
  void runTasks(const Frame &frame, std::byte *scratch, int64_t begin,
                int64_t end) const;
  void runTask(const Memory &memory, Work &work) const;
  /// Brings a block of the depth of a task's weights into a panel.
  Panel locateBlock(const Memory &memory, std::byte *weights, const Task &task,
                    int64_t first, int64_t count) const;
  std::pair<int64_t, int64_t> findLiveDepth(Cursor source, int64_t rows,
                                            const Panel &block,
                                            int64_t count) const;
  void multiplyTiles(Microkernel::Arguments &arguments, const Strips &strips,
                     const Panel &block, bool readsDecoded,
                     const Memory &memory, const Tile &tile) const;
  std::array<std::byte *, 3> localsOf(std::byte *scratch, std::byte *sums,
                                      int64_t rowInBlock,
                                      std::byte *columnSums) const {
    return {sums,
            reinterpret_cast<std::byte *>(sourcePacker.rowSums(scratch) +
                                          rowInBlock),
            columnSums};
  }
  void runChain(const Memory &memory, const Tile &tile, std::byte *sums,
                int64_t rowInBlock, std::byte *columnSums) const;

  std::optional<PanelLayout> packed;
  PanelFormat format;
  ProductSchedule schedule;
  int64_t lanes, columns, depth, parts;
  int64_t stripColumns;
  /// What `format` says, kept here because small products are mostly overhead.
  int64_t columnBytes = format.columnBytes();
  int64_t parameterWidth = byteSize(format.parameterType(), 1);
  int64_t stepsPerUnit = format.stepsPerUnit();
  int64_t blockUnits = ceilDiv(schedule.blockDepth, format.unitDepth());
  int64_t allUnits = ceilDiv(depth, format.unitDepth());
  /// Whether the first tile of a block decodes the weights for the others.
  bool keepsDecoded;
  /// Present if the weights are packed.
  std::optional<WeightsFetcher> fetcher;

  ScratchLayout layout;
  SourcePacker sourcePacker;
  Tiling chainTiling;
  std::optional<MaskProbe> maskProbe;
  TileProgram chain;
  /// The tiles that go through the microkernels of all strips at a time.
  int64_t tilesPerCall = schedule.tilesPerChain;
  /// Whether it leaves out the ends of the depth where the source is zero.
  bool skipsZeros;
  /// Weights that are not packed either are read in place, or go through this.
  std::optional<TileOperand> weightsInPlace;
  std::optional<PanelPacker> panelPacker;
  int64_t spillBytes = 0;
  Region<> accumulators, spills, decoded, units, parameters, weightsSums;
  Region<double> totals;
  int64_t decodedStripBytes;
  /// By whether the tile is tall, and whether it is the first of its block.
  std::array<std::array<Strips, 2>, 2> microkernels;
};

ContractionLaunch::ContractionLaunch(CodeCache &cache, const Kernel &kernel,
                                     const Product &product, int workers,
                                     const PanelLayout *panels)
    : packed(panels ? std::optional(*panels) : std::nullopt),
      format(packed ? packed->format
                    : formatForEachCall(kernel, product, cache.target())),
      schedule(scheduleProduct(product, format, packed.has_value(),
                               cache.target(), workers)),
      lanes(cache.target().lanes()), columns(product.columns.extent),
      depth(product.depth.extent),
      parts(product.batch.extent * schedule.rowBlocks * schedule.panels *
            schedule.partsPerTask),
      stripColumns(std::min(schedule.stripVectors * lanes, format.columns)),
      keepsDecoded(format.needsDecoding() &&
                   schedule.tiles > schedule.rowBlocks),
      sourcePacker(cache, layout, product, format, schedule,
                   undoesOffset(format) ||
                       usesSum(kernel, Primitive::SourceSum)),
      chainTiling{product.rows.extent, columns,
                  schedule.tilesPerChain * schedule.mostTileRows(),
                  columnsOf(0)},
      maskProbe(MaskProbe::find(cache, layout, kernel, product, chainTiling)),
      chain(cache, layout,
            chainRecipe(kernel, product, format,
                        isChainWorthInlining(kernel, product, format, schedule,
                                             cache.target()) &&
                            !(maskProbe && sourcePacker.isIndirect())),
            chainTiling),
      skipsZeros(format.isPlainF32() && !sourcePacker.isIndirect() &&
                 schedule.tiles > 1 && depth >= leastSkippedDepth),
      accumulators(layout.reserve(schedule.blockRows * accumulatorPitch)) {
  const int64_t blockDepth = roundUp(schedule.blockDepth, format.unitDepth());
  // A copy pays only if several tiles of rows use it.
  PanelFormat read = format;
  if (!packed && schedule.tiles == 1 && depth != 0)
    if (const auto pitch = format.findPitchInPlace(product, lanes)) {
      weightsInPlace = product.weights(Product::Weights);
      read.columns = *pitch;
    }
  if (!packed && !weightsInPlace) {
    panelPacker.emplace(cache, layout, kernel, product, format);
    units = layout.reserve(format.unitBytes(blockDepth));
    parameters = layout.reserve(format.parameterBytes(blockDepth));
    weightsSums = layout.reserve(format.columns * sizeof(int32_t));
  }
  if (schedule.sumDepth)
    totals = layout.reserve<double>(schedule.blockRows * maxPanelColumns);
  const PanelFormat plain = format.decoded(stripColumns);
  decodedStripBytes = plain.unitBytes(blockDepth);
  if (keepsDecoded)
    decoded = layout.reserve(ceilDiv(format.columns, stripColumns) *
                             decodedStripBytes);
  if (packed)
    fetcher.emplace(*packed, schedule, depth,
                    turnsFor(keepsDecoded ? plain : format, blockDepth) *
                        ceilDiv(format.columns, stripColumns) *
                        (schedule.tiles / schedule.rowBlocks),
                    cache.target());

  for (const bool tall : {false, true}) {
    if (tall && schedule.tallTiles == 0)
      break;
    const int rows = schedule.tileRows + tall * schedule.bundle.rows;
    auto &[later, first] = microkernels[tall];
    later = generateStrips(cache, {keepsDecoded ? plain : read, rows});
    if (!keepsDecoded)
      first = later;
    else if (tall || schedule.tallTiles == 0 || schedule.rowBlocks > 1 ||
             schedule.partsPerTask > 1)
      first = generateStrips(cache, {format, rows, 0, stripColumns});
  }
  spills = layout.reserve(spillBytes);
  if (chain.isForMicrokernel() && stripColumns == format.columns)
    tilesPerCall = schedule.tiles;
}

ContractionLaunch::Strips
ContractionLaunch::generateStrips(CodeCache &cache, Microkernel kernel) {
  kernel.bundle = schedule.bundle;
  const Target &target = cache.target();
  const bool staysInL1 =
      schedule.tiles >= leastTilesOnL1 &&
      kernel.format.unitBytes(schedule.blockDepth) <= target.level1Bytes / 2;
  kernel.fetchesWeights =
      !staysInL1 && (weightsInPlace || !target.followsPanels);
  if (fetcher)
    fetcher->configure(kernel);
  kernel.isIndirect = sourcePacker.isIndirect();
  const auto ofWidth = [&](int64_t width) -> SharedRoutine {
    if (width == 0)
      return nullptr;
    kernel.vectors = format.vectorsFor(width, lanes);
    if (chain.isForMicrokernel())
      kernel.chain = chain.codeOnSums(width, lanes);
    SharedRoutine routine = generate(cache, kernel);
    spillBytes = std::max(spillBytes, routine->spillBytes());
    return routine;
  };
  return {ofWidth(columns >= stripColumns ? stripColumns : 0),
          {ofWidth(schedule.panels > 1 ? format.columns % stripColumns : 0),
           ofWidth(columnsOf(schedule.panels - 1) % stripColumns)}};
}

void ContractionLaunch::runTasks(const Frame &frame, std::byte *scratch,
                                 int64_t begin, int64_t end) const {
  const Memory memory{frame.buffers, nullptr, scratch};
  const bool isReversed = frame.isReversed && parts == schedule.panels &&
                          !(packed && packed->isInMainMemory);
  Work work{{schedule, begin, end, isReversed}, frame.weights};
  if (const auto [launch, weights, firstWorker] = frame.upcoming; launch)
    work.later = launch->firstWeights(
        weights, firstWorker + (scratch - frame.scratch) / layout.bytes());
  for (; work.share.done < work.share.tasks; work.share.advance())
    runTask(memory, work);
}

inline void ContractionLaunch::multiplyTiles(
    Microkernel::Arguments &arguments, const Strips &strips, const Panel &block,
    bool readsDecoded, const Memory &memory, const Tile &tile) const {
  std::byte *sums = arguments.accumulators;
  arguments.kept = decoded.in(memory.scratch);
  for (int64_t column = 0; column < tile.columns; column += stripColumns) {
    arguments.units =
        readsDecoded ? arguments.kept : block.units + column * columnBytes;
    if (block.parameters)
      arguments.parameters = block.parameters + column * parameterWidth;
    arguments.accumulators = sums + column * sizeof(float);
    arguments.columns = std::min(tile.columns - column, stripColumns);
    if (chain.isForMicrokernel())
      arguments.cursors = chain.openStrip(memory, tile, column);
    (arguments.columns == stripColumns
         ? strips.whole
         : strips.rest[tile.column + tile.columns == columns])
        ->call(&arguments);
    arguments.kept += decodedStripBytes;
  }
}

inline Panel ContractionLaunch::locateBlock(const Memory &memory,
                                            std::byte *weights,
                                            const Task &task, int64_t first,
                                            int64_t count) const {
  if (packed) {
    Panel block = packed->panel(weights, task.batch, task.panel);
    if (first != 0) {
      block.units += format.unitBytes(first);
      block.parameters += format.parameterOffset(first);
    }
    return block;
  }
  const int64_t column = task.panel * format.columns;
  if (const auto &matrix = weightsInPlace)
    return {memory.buffers[matrix->buffer] +
            (matrix->base + matrix->outer.at(task.batch) +
             matrix->rows.at(first) + column) *
                columnBytes};
  const Panel block{units.in(memory.scratch), parameters.in(memory.scratch),
                    weightsSums.in(memory.scratch)};
  panelPacker->pack(memory, task.batch, column, first, count, block);
  return block;
}

/// The part of a block's depth that can change a sum. A softmax leaves zeros
/// for all that was masked, and they add nothing unless a weight is not finite.
std::pair<int64_t, int64_t>
ContractionLaunch::findLiveDepth(Cursor source, int64_t rows,
                                 const Panel &block, int64_t count) const {
  const auto [begin, end] = findNonzeroColumns(source, rows, count);
  const std::span all(reinterpret_cast<const float *>(block.units),
                      count * format.columns);
  if (end - begin < count && areFinite(all.first(begin * format.columns)) &&
      areFinite(all.subspan(end * format.columns)))
    return {begin, end};
  return {0, count};
}

inline void ContractionLaunch::runChain(const Memory &memory, const Tile &tile,
                                        std::byte *sums, int64_t rowInBlock,
                                        std::byte *columnSums) const {
  const auto locals = localsOf(memory.scratch, sums, rowInBlock, columnSums);
  chain.run({memory.buffers, locals.data(), memory.scratch}, tile);
}

void ContractionLaunch::runTask(const Memory &memory, Work &work) const {
  const ProductShare &share = work.share;
  const Task &task = share.task;
  Cursor &source = work.source;
  std::byte *scratch = memory.scratch;
  const int64_t blockTile = schedule.firstTileOf(task.rowBlock);
  const int64_t blockEnd = schedule.firstTileOf(task.rowBlock + 1);
  const int64_t firstRow = schedule.firstRowOf(blockTile);
  const int64_t rows = schedule.firstRowOf(blockEnd) - firstRow;
  const auto [firstTile, endTile] = share.ownTiles(blockTile, blockEnd);
  const int64_t column = task.panel * format.columns;
  const bool wholeSource = schedule.sourceDepth >= depth;
  if (wholeSource && share.startsRows())
    source = sourcePacker.pack(memory, {task.batch, firstRow, rows, 0, depth});

  const auto tileOf = [&](int64_t row, int64_t endRow) {
    return Tile{task.batch, row, endRow - row, column, columnsOf(task.panel)};
  };
  // Then the chain drops whatever it finds in the place of the sums.
  const bool isMasked =
      maskProbe &&
      !maskProbe->needsSums(memory, tileOf(firstRow, firstRow + rows));
  if (isMasked && !chain.isForMicrokernel()) {
    std::byte *any = accumulators.in(scratch);
    const int64_t end = schedule.firstRowOf(endTile);
    for (int64_t row = schedule.firstRowOf(firstTile); row < end;
         row += chainTiling.tileRows)
      runChain(memory, tileOf(row, std::min(row + chainTiling.tileRows, end)),
               any, row - firstRow, any);
    return;
  }

  const auto longSums = [&](int64_t row, int64_t endRow) {
    return LongSums(accumulators.in(scratch) +
                        (row - firstRow) * accumulatorPitch,
                    totals.in(scratch) + (row - firstRow) * maxPanelColumns,
                    (endRow - row) * maxPanelColumns);
  };

  int64_t depthBlock = 0, k = 0, unit = 0;
  do {
    const int64_t count = std::min(schedule.blockDepth, depth - k);
    int64_t unitCount = std::min(blockUnits, allUnits - unit);
    const int64_t unitBytes = columnBytes * format.columns;
    const bool isLast = k + count == depth;
    if (schedule.sumDepth && k % schedule.sumDepth == 0)
      longSums(firstRow, firstRow + rows).startBlock(k == 0);
    if (!wholeSource)
      source =
          sourcePacker.pack(memory, {task.batch, firstRow, rows, k, count});

    Panel block = isMasked ? Panel{scratch, scratch, accumulators.in(scratch)}
                           : locateBlock(memory, work.weights, task, k, count);
    Microkernel::Arguments arguments{.resume = k != 0,
                                     .spillArea = spills.in(scratch)};
    if (fetcher)
      arguments.fetch =
          fetcher->plan(block.units,
                        isLast ? work.weights + offsetOf(share.next)
                               : block.units + unitCount * unitBytes,
                        share.done, depthBlock, share.tasks, work.later);
    int64_t within = wholeSource ? k : 0;
    if (isMasked) {
      unitCount = 0;
    } else if (skipsZeros) {
      sourcePacker.point(arguments, source, scratch, 0, depthBlock, within);
      const auto [begin, end] =
          findLiveDepth(arguments.source, rows, block, count);
      within += begin;
      block.units += begin * unitBytes;
      unitCount = end - begin;
    }

    for (int64_t tile = firstTile; tile < endTile;) {
      const int64_t chainRow = schedule.firstRowOf(tile);
      const int64_t chainEnd = std::min(tile + tilesPerCall, endTile);
      // Sums that no later block needs reuse the same cache lines.
      const int64_t sumsRow =
          count == depth && !schedule.sumDepth ? chainRow : firstRow;
      const auto sumsAt = [&](int64_t row) {
        return accumulators.in(scratch) + (row - sumsRow) * accumulatorPitch;
      };
      while (tile < chainEnd) {
        const int64_t row = schedule.firstRowOf(tile);
        const bool isFirst = tile == firstTile;
        // One call takes all the tiles that have the same code.
        int64_t end = keepsDecoded && isFirst ? tile + 1 : chainEnd;
        if (tile < schedule.tallTiles)
          end = std::min(end, schedule.tallTiles);
        arguments.rowCount = schedule.firstRowOf(end) - row;
        sourcePacker.point(arguments, source, scratch, row - firstRow,
                           depthBlock, within);
        arguments.accumulators = sumsAt(row);
        arguments.unitCount =
            keepsDecoded && !isFirst ? unitCount * stepsPerUnit : unitCount;
        const auto locals = localsOf(scratch, arguments.accumulators,
                                     row - firstRow, block.sums);
        multiplyTiles(
            arguments, microkernels[tile < schedule.tallTiles][isFirst], block,
            keepsDecoded && !isFirst, {memory.buffers, locals.data(), scratch},
            tileOf(row, row + arguments.rowCount));
        tile = end;
      }
      if (!isLast || chain.isForMicrokernel())
        continue;
      if (schedule.sumDepth)
        longSums(chainRow, schedule.firstRowOf(tile)).finish();
      runChain(memory, tileOf(chainRow, schedule.firstRowOf(tile)),
               sumsAt(chainRow), chainRow - firstRow, block.sums);
    }
    ++depthBlock, k += count, unit += blockUnits;
  } while (k < depth);
}

} // namespace

std::unique_ptr<Launch> compileContraction(CodeCache &cache,
                                           const Kernel &kernel, int workers,
                                           const PanelLayout *panels) {
  const Product product =
      panels ? Product(kernel, panels->batchAxes) : Product(kernel);
  return std::make_unique<ContractionLaunch>(cache, kernel, product, workers,
                                             panels);
}

} // namespace postfuse::cpu
