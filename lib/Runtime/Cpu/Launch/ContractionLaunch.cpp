// Microkernels leave the sums of a few rows in scratch memory, and the chain is
// a tile program with those as its first operand. See ProductSchedule for the
// order of the loops.

#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/LongSums.h"
#include "Runtime/Cpu/Launch/MaskProbe.h"
#include "Runtime/Cpu/Launch/PackedWeights.h"
#include "Runtime/Cpu/Launch/PanelPacker.h"
#include "Runtime/Cpu/Launch/Parallel.h"
#include "Runtime/Cpu/Launch/SourcePacker.h"
#include "Runtime/Cpu/Schedule/ProductSchedule.h"

namespace postfuse::cpu {
namespace {

/// The arrays that the chain reads besides the kernel's loads.
enum Local : uint8_t { Accumulators, SourceSums, WeightsSums };

/// A shallower product has too little to skip to be worth the search.
constexpr int64_t leastSkippedDepth = 128;

/// Whether the chain takes out what the format has added to each weight.
bool undoesOffset(const PanelFormat &format) {
  return format.offset != 0 && !format.quantizesSource;
}

TileRecipe chainRecipe(const Kernel &kernel, const Product &product,
                       const PanelFormat &format) {
  TileRecipe recipe;
  const auto sourceSum = [&] {
    return recipe.load(
        TileOperand::inLocal(SourceSums, ElementType::S32, 1, 0));
  };
  const auto sum = [&](Primitive primitive) {
    if (primitive == Primitive::SourceSum)
      return sourceSum();
    if (primitive == Primitive::WeightsSum)
      return recipe.load(
          TileOperand::inLocal(WeightsSums, ElementType::S32, 0, 1));
    const Scalar products = recipe.load(TileOperand::inLocal(
        Accumulators, elementHolding(kernel.contraction->accumulator),
        maxPanelColumns, 1));
    return undoesOffset(format) ? products - sourceSum() * format.offset
                                : products;
  };
  recipe.includeKernel(kernel, {product.batch, product.rows, product.columns},
                       Product::Chain, sum);
  return recipe;
}

class ContractionLaunch final : public Launch {
public:
  ContractionLaunch(CodeCache &cache, const Kernel &kernel,
                    const Product &product, int workers,
                    const PanelLayout *panels);

  size_t scratchBytes() const override { return layout.bytes(); }
  int workers() const override { return schedule.workers; }

  int64_t firstWeights(int worker) const override {
    if (worker >= schedule.workers)
      return 0;
    return offsetOf(taskAt(startOfPart(tasks, worker, schedule.workers)));
  }

  void run(const Frame &frame) const override {
    runShares(frame, schedule.workers, layout.bytes(), tasks,
              [&](int64_t begin, int64_t end, std::byte *scratch) {
                runTasks(frame, scratch, begin, end);
              });
  }

private:
  /// One panel by one block of rows.
  struct Task {
    int64_t batch = 0, rowBlock = 0, panel = 0;
  };

  /// The microkernels for one height of tile and one format of weights.
  struct Strips {
    SharedRoutine whole;
    /// For strips that a panel's columns do not fill: [0] in all panels but
    /// the last, and [1] in that.
    std::array<SharedRoutine, 2> rest;
  };

  void planPrefetches(const PanelFormat &read, int64_t depth);
  Strips generateStrips(CodeCache &cache, Microkernel kernel) const;
  Task taskAt(int64_t index) const {
    if (index == 0)
      return {};
    return {index / schedule.panels / schedule.rowBlocks,
            index / schedule.panels % schedule.rowBlocks,
            index % schedule.panels};
  }
  void advance(Task &task) const;
  int64_t offsetOf(const Task &task) const {
    return packed ? packed->offsetOf(task.batch, task.panel) : 0;
  }
  int64_t columnsOf(int64_t panel) const {
    return std::min(format.columns, columns - panel * format.columns);
  }
  void runTasks(const Frame &frame, std::byte *scratch, int64_t begin,
                int64_t end) const;
  /// `upcoming` is the packed weights that the worker needs after these.
  void runTask(const Memory &memory, std::byte *weights, const Task &task,
               const std::byte *upcoming, Cursor &source,
               bool isNewSource) const;
  /// Brings a block of the depth of a task's weights into a panel.
  Panel locateBlock(const Memory &memory, std::byte *weights, const Task &task,
                    int64_t first, int64_t count) const;
  std::pair<int64_t, int64_t> findLiveDepth(Cursor source, int64_t rows,
                                            const Panel &block,
                                            int64_t count) const;
  void multiplyTiles(Microkernel::Arguments &arguments, int64_t tile,
                     int64_t panel, const Panel &block, bool isFirst,
                     std::byte *scratch) const;
  void runChain(const Memory &memory, const Tile &tile, std::byte *sums,
                int64_t rowInBlock, std::byte *columnSums) const;

  std::optional<PanelLayout> packed;
  PanelFormat format;
  ProductSchedule schedule;
  int64_t lanes, columns, depth, tasks;
  int64_t stripColumns;
  /// What `format` says, kept here because small products are mostly overhead.
  int64_t columnBytes = format.columnBytes();
  int64_t parameterWidth = byteSize(format.parameterType(), 1);
  int64_t stepsPerUnit = format.stepsPerUnit();
  int64_t blockUnits = ceilDiv(schedule.blockDepth, format.unitDepth());
  int64_t allUnits = ceilDiv(depth, format.unitDepth());
  /// Whether the first tile of a block decodes the weights for the others.
  bool keepsDecoded;
  int prefetchesPerTurn = 0;
  int64_t prefetchStep = 0;

  ScratchLayout layout;
  SourcePacker sourcePacker;
  Tiling chainTiling;
  TileProgram chain;
  std::optional<MaskProbe> maskProbe;
  /// Whether it leaves out the ends of the depth where the source is zero.
  bool skipsZeros;
  /// Weights that are not packed either are read in place, or go through this.
  std::optional<TileOperand> weightsInPlace;
  std::optional<PanelPacker> panelPacker;
  Region<> accumulators, decoded, units, parameters, weightsSums;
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
                    : choosePanelFormat(*kernel.contraction, product,
                                        cache.target())),
      schedule(scheduleProduct(product, format, packed.has_value(),
                               cache.target(), workers)),
      lanes(cache.target().lanes()), columns(product.columns.extent),
      depth(product.depth.extent),
      tasks(product.batch.extent * schedule.rowBlocks * schedule.panels),
      stripColumns(std::min(schedule.stripVectors * lanes, format.columns)),
      keepsDecoded(format.needsDecoding() &&
                   schedule.tiles > schedule.rowBlocks),
      sourcePacker(cache, layout, product, format, schedule,
                   undoesOffset(format) ||
                       usesSum(kernel, Primitive::SourceSum)),
      chainTiling{product.rows.extent, columns,
                  schedule.tilesPerChain * cache.target().tileRows,
                  columnsOf(0)},
      chain(cache, layout, chainRecipe(kernel, product, format), chainTiling),
      maskProbe(MaskProbe::find(cache, layout, kernel, product, chainTiling)),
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
    planPrefetches(keepsDecoded ? plain : format, blockDepth);

  for (const bool tall : {false, true}) {
    if (tall && schedule.tallTiles == 0)
      break;
    const int rows = schedule.tileRows + tall;
    auto &[later, first] = microkernels[tall];
    later = generateStrips(cache, {keepsDecoded ? plain : read, rows});
    if (!keepsDecoded)
      first = later;
    else if (tall || schedule.tallTiles == 0 || schedule.rowBlocks > 1)
      first = generateStrips(cache, {format, rows, 0, stripColumns});
  }
}

/// Spreads the fetching of the next block over all work on this one.
void ContractionLaunch::planPrefetches(const PanelFormat &read, int64_t depth) {
  // No turn reads more lines than this.
  constexpr int64_t maxPrefetches = 16;
  const int64_t tiles = schedule.tiles / schedule.rowBlocks;
  const int64_t turns = std::max<int64_t>(
      turnsFor(read, depth) * ceilDiv(format.columns, stripColumns) * tiles, 1);
  const int64_t bytesPerTurn = ceilDiv(format.unitBytes(depth), turns);
  int64_t lines =
      std::min(ceilDiv(bytesPerTurn, cacheLineBytes), maxPrefetches);
  // A single row reads a panel in order, and the processor follows that by
  // itself. It needs only a start on the next one.
  if (schedule.blockRows == 1)
    lines /= 4;
  prefetchesPerTurn = std::max<int64_t>(lines, 1);
  prefetchStep =
      std::min(ceilDiv(bytesPerTurn, prefetchesPerTurn), cacheLineBytes);
}

ContractionLaunch::Strips
ContractionLaunch::generateStrips(CodeCache &cache, Microkernel kernel) const {
  kernel.prefetchesPerTurn = prefetchesPerTurn;
  kernel.isIndirect = sourcePacker.isIndirect();
  const auto ofWidth = [&](int64_t width) {
    kernel.vectors = width / lanes;
    return width ? generate(cache, kernel) : nullptr;
  };
  const int64_t lastWidth = roundUp(columnsOf(schedule.panels - 1), lanes);
  return {ofWidth(stripColumns),
          {ofWidth(schedule.panels > 1 ? format.columns % stripColumns : 0),
           ofWidth(lastWidth % stripColumns)}};
}

void ContractionLaunch::advance(Task &task) const {
  if (++task.panel < schedule.panels)
    return;
  task.panel = 0;
  if (++task.rowBlock < schedule.rowBlocks)
    return;
  task.rowBlock = 0;
  ++task.batch;
}

void ContractionLaunch::runTasks(const Frame &frame, std::byte *scratch,
                                 int64_t begin, int64_t end) const {
  const Memory memory{frame.buffers, nullptr, scratch};
  const bool isReversed = frame.isReversed && tasks == schedule.panels;
  Task task = taskAt(isReversed ? end - 1 : begin);
  Cursor source{};
  for (int64_t index = begin; index < end; ++index) {
    Task next = task;
    if (index + 1 < end && isReversed)
      --next.panel;
    else if (index + 1 < end)
      advance(next);
    const std::byte *upcoming = frame.weights + offsetOf(next);
    if (index + 1 == end && frame.upcoming)
      upcoming = frame.upcomingWeights +
                 frame.upcoming->firstWeights((scratch - frame.scratch) /
                                              layout.bytes());
    runTask(memory, frame.weights, task, upcoming, source,
            index == begin || (task.panel == 0 && !isReversed));
    task = next;
  }
}

inline void ContractionLaunch::multiplyTiles(Microkernel::Arguments &arguments,
                                             int64_t tile, int64_t panel,
                                             const Panel &block, bool isFirst,
                                             std::byte *scratch) const {
  const Strips &strips = microkernels[tile < schedule.tallTiles][isFirst];
  const int64_t width = columnsOf(panel);
  const bool readsDecoded = keepsDecoded && !isFirst;
  std::byte *sums = arguments.accumulators;
  arguments.kept = decoded.in(scratch);
  for (int64_t column = 0; column < width; column += stripColumns) {
    arguments.units =
        readsDecoded ? arguments.kept : block.units + column * columnBytes;
    arguments.parameters = block.parameters + column * parameterWidth;
    arguments.accumulators = sums + column * sizeof(float);
    const bool isWhole = width - column > stripColumns - lanes;
    (isWhole ? strips.whole : strips.rest[panel + 1 == schedule.panels])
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
  const std::array locals = {
      sums,
      reinterpret_cast<std::byte *>(sourcePacker.rowSums(memory.scratch) +
                                    rowInBlock),
      columnSums};
  chain.run({memory.buffers, locals.data(), memory.scratch}, tile);
}

void ContractionLaunch::runTask(const Memory &memory, std::byte *weights,
                                const Task &task, const std::byte *upcoming,
                                Cursor &source, bool isNewSource) const {
  std::byte *scratch = memory.scratch;
  const int64_t firstTile = schedule.firstTileOf(task.rowBlock);
  const int64_t endTile = schedule.firstTileOf(task.rowBlock + 1);
  const int64_t firstRow = schedule.firstRowOf(firstTile);
  const int64_t rows = schedule.firstRowOf(endTile) - firstRow;
  const int64_t column = task.panel * format.columns;
  const bool wholeSource = schedule.sourceDepth >= depth;
  if (wholeSource && isNewSource)
    source = sourcePacker.pack(memory, {task.batch, firstRow, rows, 0, depth});

  const auto tileOf = [&](int64_t row, int64_t endRow) {
    return Tile{task.batch, row, endRow - row, column, columnsOf(task.panel)};
  };
  if (maskProbe &&
      !maskProbe->needsSums(memory, tileOf(firstRow, firstRow + rows))) {
    // The chain drops whatever it finds in the place of the sums.
    std::byte *any = accumulators.in(scratch);
    for (int64_t row = 0; row < rows; row += chainTiling.tileRows)
      runChain(memory,
               tileOf(firstRow + row,
                      firstRow + std::min(row + chainTiling.tileRows, rows)),
               any, row, any);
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

    Panel block = locateBlock(memory, weights, task, k, count);
    Microkernel::Arguments arguments{
        .resume = k != 0,
        .prefetch = isLast ? upcoming : block.units + unitCount * unitBytes,
        .prefetchStep = prefetchStep};
    int64_t within = wholeSource ? k : 0;
    if (skipsZeros) {
      sourcePacker.point(arguments, source, scratch, 0, depthBlock, within);
      const auto [begin, end] =
          findLiveDepth(arguments.source, rows, block, count);
      within += begin;
      block.units += begin * unitBytes;
      unitCount = end - begin;
    }

    for (int64_t tile = firstTile; tile < endTile;) {
      const int64_t chainRow = schedule.firstRowOf(tile);
      const int64_t chainEnd = std::min(tile + schedule.tilesPerChain, endTile);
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
        multiplyTiles(arguments, tile, task.panel, block, isFirst, scratch);
        tile = end;
      }
      if (!isLast)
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
