#include "Runtime/Cpu/Schedule/TileSchedule.h"

#include "Core/Support/Arithmetic.h"
#include "Runtime/Cpu/Schedule/Arithmetic.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace postfuse::cpu {
namespace {

/// Starting a tile costs about as much as moving 1 KiB, so tiles that stay in
/// place are made about this large.
constexpr int64_t directTileBytes = 64 << 10;
/// A loop shorter than this is a poor choice for the rows.
constexpr int64_t shortRows = 8;
/// A shorter row is gathered faster element by element.
constexpr int64_t leastGatheredRow = 2;
/// Up to this many elements, a transposition of two neighbouring loops is
/// cheaper as a pattern within each row than as a tile of its own.
constexpr int64_t smallTransposition = 256;
/// The cache lines along the rows of a tile that is transposed.
constexpr int64_t transposedLines = 4;
/// The pattern of a row is written out as code, so a row is no longer than this
/// unless the pattern is.
constexpr int64_t patternRowBytes = 1024;
/// The columns in a tile of a stencil.
constexpr int64_t stencilColumns = 64;
/// The terms of a window lie in pieces that are too short for vectors.
constexpr int64_t mostWindowTerms = 64;
/// From this many terms on, a few neighbouring results are worth transposing.
constexpr int64_t leastTransposedTerms = 512;
/// A longer run of terms fills enough vectors by itself.
constexpr int64_t longestFold = 256;
/// Up to this many rows, or tiles of a row, go through one `f32` accumulator.
/// Its error then stays below 1e-4 of the sum, even if all terms are equal.
constexpr int64_t shortSumRows = 1024, shortSumTiles = 16;

/// The loops that are still to be placed, and the accesses that they move.
class Scheduler {
public:
  Scheduler(const Kernel &kernel, const Target &target)
      : kernel(kernel), target(target), accesses(loadsAndStores(kernel)) {}

  TileSchedule map(int workers) const;
  TileSchedule reduce(int workers) const;

private:
  using Loops = std::vector<Loop>;

  bool repeatsManyLoads(const Loop &loop) const;
  size_t chooseLead(const Loops &loops, size_t candidates) const;
  Loop takeColumns(Loops &loops, size_t lead) const;
  Loop takeRows(Loops &loops, const Loop &columns) const;
  Loop takeFrom(Loops &loops, size_t first) const;
  Loop takeAll(Loops &loops) const { return takeFrom(loops, 0); }
  bool foldsColumns(const Loops &kept, const Loops &reduced, size_t lead) const;
  TileSchedule arrangeReduction() const;
  bool gathersRows(const Loop &columns) const;
  bool rereadsRows(const Loop &loop) const;
  bool isBetterAlone(const Loop &columns, const Loop &next) const;
  std::optional<size_t> findCrossing(const Loops &loops,
                                     const Loop &columns) const;
  int64_t stagedBytesPerElement(const Grid &grid) const;
  int64_t bytesPerElement(const Loop &columns) const;
  int64_t alignColumns(const Loop &columns, int64_t wanted) const;
  int countWorkers(const Grid &grid, int available) const;

  const Kernel &kernel;
  const Target &target;
  std::vector<Access> accesses;
};

/// Puts the loop with the least step of `access` last, and joins neighbours
/// that are one stride for every access.
void orderBy(std::vector<Loop> &loops, size_t access) {
  std::ranges::stable_sort(loops, std::greater(), [&](const Loop &loop) {
    return uint64_t(loop.terms[access].step()) - 1; // A step of 0 goes first.
  });
  for (size_t i = loops.size(); i > 1; --i)
    if (Loop both = nest(loops[i - 2], loops[i - 1]); both.isLinear()) {
      loops[i - 2] = std::move(both);
      loops.erase(loops.begin() + i - 1);
    }
}

/// Whether some access jumps about within the columns.
bool hasPattern(const Loop &columns) {
  return std::ranges::any_of(columns.terms, [&](const Term &term) {
    return term.step() != 0 && term.contiguousLength(columns.extent) <
                                   std::min(columns.extent, cacheLineBytes);
  });
}

Loop takeLast(std::vector<Loop> &loops) {
  Loop last = std::move(loops.back());
  loops.pop_back();
  return last;
}

/// Whether vectors along a short `loop` would need each of many loads to be
/// repeated, as the taps are for the outputs of a depthwise channel.
bool Scheduler::repeatsManyLoads(const Loop &loop) const {
  constexpr int manyLoads = 8;
  const auto loads = std::span(loop.terms).first(kernel.loads.size());
  return loop.extent < target.lanes() &&
         std::ranges::count_if(loads, &Term::isConstant) > manyLoads;
}

/// The access whose order the vectors follow: the one that leaves the fewest
/// bytes of the others to be transposed. It is one of the first `candidates`.
size_t Scheduler::chooseLead(const Loops &loops, size_t candidates) const {
  // The part of all indices at which each access has an element of its own.
  std::vector<double> shares(accesses.size(), 1);
  for (const Loop &loop : loops)
    for (size_t i = 0; i < accesses.size(); ++i)
      if (loop.terms[i].step() == 0 && !accesses[i].indirection)
        shares[i] /= std::max<int64_t>(loop.extent, 1);

  std::vector<double> costs;
  for (const Loop &loop : loops) {
    double &cost = costs.emplace_back();
    for (size_t i = 0; i < accesses.size(); ++i) {
      // Scattered halves of bytes have to be written atomically.
      const bool atomic =
          i >= kernel.loads.size() && bitWidth(accesses[i].type) == 4;
      if (loop.terms[i].step() > 1)
        cost += shares[i] * (atomic ? 1024 : bitWidth(accesses[i].type));
    }
  }

  size_t lead = 0;
  std::tuple best(false, 0.0, 0.0);
  for (size_t i = 0; i < candidates && !loops.empty(); ++i) {
    const auto innermost = std::ranges::min_element(loops, {}, [&](auto &loop) {
      return uint64_t(loop.terms[i].step()) - 1;
    });
    const std::tuple merit(!repeatsManyLoads(*innermost), shares[i],
                           -costs[innermost - loops.begin()]);
    if (merit >= best)
      best = merit, lead = i;
  }
  return lead;
}

/// An access that is not contiguous along `columns`, but is along another loop.
std::optional<size_t> Scheduler::findCrossing(const Loops &loops,
                                              const Loop &columns) const {
  for (size_t i = accesses.size(); i-- > 0;)
    if (columns.terms[i].step() > 1 &&
        std::ranges::any_of(
            loops, [&](const Loop &loop) { return loop.terms[i].step() == 1; }))
      return i;
  return std::nullopt;
}

/// Whether a gather reads a few consecutive elements along `columns`. Longer
/// columns would make it fetch each lane by itself.
bool Scheduler::gathersRows(const Loop &columns) const {
  for (size_t i = 0; i < accesses.size(); ++i)
    if (const Term &term = columns.terms[i];
        accesses[i].indirection && term.isLinear() && term.at(1) == 1)
      return columns.extent >= leastGatheredRow;
  return false;
}

/// Whether `loop` takes one load to where another has been.
bool Scheduler::rereadsRows(const Loop &loop) const {
  if (!loop.isLinear() || kernel.loads.empty() ||
      std::ranges::any_of(accesses, [](const Access &access) {
        return access.indirection || !access.map.guards.empty();
      }))
    return false;
  const std::span loads(accesses.data(), kernel.loads.size());
  const int64_t step = loop.terms.front().at(1);
  return step != 0 && std::ranges::any_of(loads, [&](const Access &load) {
           return load.buffer == loads.front().buffer &&
                  load.map.base == loads.front().map.base + step;
         });
}

/// Whether short rows that are reached in place beat the longer ones, with
/// `next`, for which several operands would pass through a stage.
bool Scheduler::isBetterAlone(const Loop &columns, const Loop &next) const {
  const auto isStaged = [](const Term &term) {
    return !term.isConstant() && term != Term(1);
  };
  if (std::ranges::any_of(columns.terms, isStaged) ||
      std::ranges::any_of(next.terms, &Term::isGuarded))
    return false;
  // In instructions for a vector. What only moves elements needs no stage.
  constexpr double rowCost = 4;
  const double stageCost = kernel.program.size() == 1 ? 4 : 10;
  const double work = std::ssize(kernel.program);
  const double staged =
      std::ranges::count_if(nest(next, columns).terms, isStaged);
  return (work * ceilDiv(columns.extent, target.lanes()) + rowCost) /
             columns.extent <
         (work + stageCost * staged) / target.lanes();
}

/// The innermost loops of `lead`, as many as it takes to fill some vectors.
Loop Scheduler::takeColumns(Loops &loops, size_t lead) const {
  if (loops.empty())
    return Loop(accesses.size());
  Loop columns = takeLast(loops);
  while (!loops.empty()) {
    const Loop &next = loops.back();
    bool join = columns.extent < target.lanes() * 2 && !gathersRows(columns) &&
                !isBetterAlone(columns, next);
    if (const std::optional<size_t> crossing = findCrossing(loops, columns)) {
      const ElementType type = accesses[*crossing].type;
      const bool crossesNext = next.terms[*crossing].step() == 1;
      if (crossesNext)
        join = (columns.extent * next.extent <= smallTransposition &&
                !repeatsManyLoads(next)) ||
               !isWorthTransposing(type, columns.extent, columns.extent);
      else
        join = byteSize(type, columns.extent) < cacheLineBytes &&
               next.terms[lead].step() == columns.extent;
    }
    if (!join)
      break;
    columns = nest(takeLast(loops), columns);
  }
  return columns;
}

Loop Scheduler::takeRows(Loops &loops, const Loop &columns) const {
  if (loops.empty())
    return Loop(accesses.size());

  if (const std::optional<size_t> crossing = findCrossing(loops, columns)) {
    // Follow the other access for a cache line or two.
    orderBy(loops, *crossing);
    Loop rows = takeLast(loops);
    while (!loops.empty() &&
           byteSize(accesses[*crossing].type, rows.extent) < cacheLineBytes &&
           loops.back().terms[*crossing].step() == rows.extent)
      rows = nest(takeLast(loops), rows);
    if (loops.empty() || rows.extent >= shortRows)
      return rows;
    return nest(takeLast(loops), rows);
  }

  // The starts of gathered rows are cheapest to find in long runs.
  if (gathersRows(columns) && loops.back().extent < shortRows)
    std::iter_swap(std::ranges::max_element(loops, {}, &Loop::extent),
                   loops.end() - 1);
  Loop rows = takeLast(loops);
  while (!loops.empty() && (rows.extent < shortRows ||
                            rows.extent * columns.extent < smallTransposition))
    rows = nest(takeLast(loops), rows);
  return rows;
}

/// The loops from number `first` on, as one.
Loop Scheduler::takeFrom(Loops &loops, size_t first) const {
  Loop all(accesses.size());
  while (loops.size() > first)
    all = nest(takeLast(loops), all);
  return all;
}

int64_t Scheduler::bytesPerElement(const Loop &columns) const {
  int64_t bytes = 0;
  for (size_t i = 0; i < accesses.size(); ++i)
    if (!columns.terms[i].isConstant())
      bytes += byteSize(accesses[i].type, 1);
  return std::max<int64_t>(bytes, 1);
}

/// The bytes of scratch memory that each element of a tile may need.
int64_t Scheduler::stagedBytesPerElement(const Grid &grid) const {
  int64_t bytes = 0;
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Term &columns = grid.columns.terms[i];
    const bool inPlace = columns.isLinear() && columns.at(1) == 1 &&
                         isReachable(grid.rows.terms[i], grid.rows.extent) &&
                         !grid.outer.terms[i].isGuarded() &&
                         bitWidth(accesses[i].type) != 4 &&
                         accesses[i].buffer != Access::noBuffer;
    if (!inPlace && !columns.isConstant())
      bytes += byteSize(accesses[i].type, 1);
  }
  return bytes;
}

/// A width near `wanted` in which every pattern of the columns repeats.
int64_t Scheduler::alignColumns(const Loop &columns, int64_t wanted) const {
  int64_t period = target.lanes();
  const auto repeatAfter = [&](int64_t indices) {
    const int64_t common =
        std::min(commonMultiple(period, indices), columns.extent);
    if (common <= std::max(wanted, patternRowBytes))
      period = common;
  };
  for (const Term &term : columns.terms)
    repeatAfter(term.period());
  repeatAfter(target.lanes() * maxInterleave);
  if (period >= columns.extent)
    return columns.extent;
  const int64_t tiles = ceilDiv(columns.extent, std::max(wanted, period));
  return std::min(roundUp(ceilDiv(columns.extent, tiles), period),
                  columns.extent);
}

int Scheduler::countWorkers(const Grid &grid, int available) const {
  // A core moves some 16 bytes, or does two vector instructions, in a cycle.
  const double cyclesPerElement =
      bytesPerElement(grid.columns) / 16.0 +
      kernel.program.size() / (2.0 * target.lanes());
  return workersFor(cyclesPerElement * grid.outer.extent * grid.rows.extent *
                        grid.columns.extent,
                    available);
}

TileSchedule Scheduler::map(int workers) const {
  Loops loops = refinedLoops(kernel, 0, kernel.loops.size(), accesses);
  const size_t lead = chooseLead(loops, accesses.size());
  orderBy(loops, lead);
  Loop columns = takeColumns(loops, lead);
  const std::optional<size_t> crossing = findCrossing(loops, columns);
  // A tile of a stencil is a few vectors of a whole image. Its weights then
  // stay in registers, and the rows that it reads again stay in L1.
  const auto image = std::ranges::find_if(
      loops, [&](const Loop &loop) { return rereadsRows(loop); });
  const bool isStencil = !crossing && columns.isLinear() &&
                         columns.extent >= target.lanes() &&
                         image != loops.end();
  Loop rows = isStencil ? takeFrom(loops, image - loops.begin())
                        : takeRows(loops, columns);
  orderBy(loops, lead);

  TileSchedule schedule{{takeAll(loops), std::move(rows), std::move(columns)}};
  const Grid &grid = schedule.grid;
  const int64_t total =
      grid.outer.extent * grid.rows.extent * grid.columns.extent;
  const int64_t bytes = bytesPerElement(grid.columns);
  schedule.workers = countWorkers(grid, workers);
  int64_t stagedBytes = stagedBytesPerElement(grid), storedBytes = 0;
  for (const Store &store : kernel.stores)
    storedBytes += store.access.isFlag ? 0 : byteSize(store.access.type, 1);
  // What only moves elements has a mover, which joins short rows.
  const bool isMove = kernel.program.size() == 1 && stagedBytes != 0;
  schedule.streaming =
      double(total) * storedBytes * target.cachedOutputs > target.level3Bytes &&
      (isMove || (!crossing && grid.columns.isLinear() &&
                  grid.columns.extent * storedBytes >=
                      patternRowBytes * std::ssize(kernel.stores)));
  if (schedule.streaming && !isMove)
    stagedBytes += storedBytes;

  // A transposition gains more from long runs on both sides than from L1.
  const int64_t stageBytes =
      crossing ? target.level2Bytes / 4 : target.level1Bytes / 2;
  int64_t elements =
      stagedBytes ? stageBytes / stagedBytes : directTileBytes / bytes;
  // Several tiles for each worker keep their shares even.
  if (schedule.workers > 1)
    elements = std::min(elements, total / (schedule.workers * shortRows));
  elements = std::max<int64_t>(elements, 1);

  int64_t wanted = elements, rowStep = 1;
  if (crossing) {
    rowStep = cacheLineBytes / byteSize(accesses[*crossing].type, 1);
    wanted = elements / std::min(grid.rows.extent, transposedLines * rowStep);
    // Nothing is gained by going past the end of a block.
    wanted = std::min(
        wanted, grid.columns.terms[lead].contiguousLength(grid.columns.extent));
  } else if (hasPattern(grid.columns)) {
    wanted =
        std::min(elements, patternRowBytes / std::max<int64_t>(stagedBytes, 1));
  }
  const int64_t tileColumns =
      isStencil ? std::min(grid.columns.extent, stencilColumns)
                : alignColumns(grid.columns, wanted);
  const int64_t rowTiles = ceilDiv(
      grid.rows.extent, roundUp(ceilDiv(elements, tileColumns), rowStep));
  const int64_t tileRows =
      roundUp(ceilDiv(grid.rows.extent, rowTiles), rowStep);
  schedule.tiling = {grid.rows.extent, grid.columns.extent,
                     std::min(tileRows, grid.rows.extent), tileColumns};
  return schedule;
}

/// Whether the innermost reduced loop is a short run of `lead`, which the next
/// result continues, and there are many such runs. That result is not the next
/// of a batch, which would then have other bits than one alone.
bool Scheduler::foldsColumns(const Loops &kept, const Loops &reduced,
                             size_t lead) const {
  if (kept.empty() || reduced.size() < 2 || accesses[lead].indirection)
    return false;
  const Loop &run = reduced.back();
  int64_t runs = 1;
  for (const Loop &loop : std::span(reduced).first(reduced.size() - 1))
    runs *= loop.extent;
  return run.terms[lead] == Term(1) && run.extent <= longestFold &&
         runs >= std::max<int64_t>(2 * run.extent, target.lanes()) &&
         kept.back().terms[lead] == Term(run.extent) &&
         Loop(kernel, 0, accesses).terms[lead] != Term(run.extent);
}

/// The grid of a reduce kernel, without its tiles.
TileSchedule Scheduler::arrangeReduction() const {
  const unsigned keptCount = kernel.loops.size() - kernel.reducedAxes;
  Loops kept = refinedLoops(kernel, 0, keptCount, accesses);
  Loops all = refinedLoops(kernel, keptCount, kernel.loops.size(), accesses);
  // A load leads, so that the layout of a result cannot reorder a sum. Nor can
  // a batch, unless it is what lies closest in memory.
  const bool hasBatch =
      keptCount != 0 && std::ranges::count(Loop(kernel, 0, kernel.loads).terms,
                                           1, &Term::step) == 0;
  Loops every = refinedLoops(kernel, hasBatch, keptCount, accesses);
  every.insert(every.end(), all.begin(), all.end());
  const size_t lead = chooseLead(every, kernel.loads.size());
  orderBy(kept, lead);
  orderBy(all, lead);
  if (foldsColumns(kept, all, lead)) {
    const Loop run = takeLast(all), results = takeLast(kept);
    return {.grid = {takeAll(kept), takeAll(all), nest(results, run)},
            .results = results};
  }
  Loop reduced = takeAll(all);

  // Vectors go along the reduced loops unless the elements there lie apart or
  // are too few.
  const bool hasKeptRun = !kept.empty() && kept.back().terms[lead].step() == 1;
  const bool isWindow = hasKeptRun && reduced.extent <= mostWindowTerms &&
                        !reduced.terms[lead].isLinear();
  const bool isLong = reduced.extent >= target.lanes() && !isWindow;
  const bool reducesColumns =
      reduced.terms[lead].step() <= 1 && !accesses[lead].indirection
          ? isLong
          : !hasKeptRun || (reduced.extent >= leastTransposedTerms &&
                            kept.back().extent <= target.lanes() / 2);
  Loop inner = kept.empty() ? Loop(accesses.size()) : takeLast(kept);
  const auto continuesLead = [&] {
    return !reducesColumns && inner.extent < patternRowBytes &&
           kept.back().terms[lead].step() == inner.extent &&
           !isBetterAlone(inner, kept.back());
  };
  while (!kept.empty() && (reducesColumns || !gathersRows(inner)) &&
         (inner.extent < target.lanes() || continuesLead()))
    inner = nest(takeLast(kept), inner);

  if (!reducesColumns)
    std::swap(inner, reduced);
  return {.grid = {takeAll(kept), std::move(inner), std::move(reduced)},
          .reducesColumns = reducesColumns};
}

TileSchedule Scheduler::reduce(int workers) const {
  TileSchedule schedule = arrangeReduction();
  const Grid &grid = schedule.grid;
  const bool reducesColumns = schedule.reducesColumns;
  schedule.workers = countWorkers(grid, workers);

  // A row is read once in each pass, so it should stay in L1. When the rows are
  // reduced, only the partial results stay, and long rows stream better.
  const int64_t tileBytes =
      reducesColumns ? target.level1Bytes / 2 : target.level2Bytes / 4;
  const int64_t elements =
      std::max<int64_t>(tileBytes / bytesPerElement(grid.columns), 1);

  const int64_t keptPerTask =
      ceilDiv((reducesColumns ? grid.rows : grid.columns).extent,
              ceilDiv(schedule.workers, grid.outer.extent));
  // An access that is contiguous along the rows needs many of them in a tile.
  const int64_t rowStep =
      findCrossing({grid.rows}, grid.columns) ? cacheLineBytes : 1;
  const bool isPermuted = hasPattern(grid.columns) && !grid.columns.isLinear();
  int64_t wanted = isPermuted && !schedule.results
                       ? patternRowBytes / bytesPerElement(grid.columns)
                       : elements;
  if (!reducesColumns)
    wanted = std::min(rowStep == 1 ? wanted : patternRowBytes, keptPerTask);
  int64_t tileColumns =
      std::max<int64_t>(alignColumns(grid.columns, wanted), 1);
  if (schedule.results)
    tileColumns = std::min(
        roundUp(wanted, std::lcm<int64_t>(schedule.fold(), target.lanes())),
        grid.columns.extent);
  const int64_t tileRows =
      std::min(roundUp(ceilDiv(elements, tileColumns), rowStep),
               reducesColumns ? keptPerTask : grid.rows.extent);
  schedule.tiling = {grid.rows.extent, grid.columns.extent,
                     std::max<int64_t>(tileRows, 1), tileColumns};
  if (reducesColumns && grid.columns.extent > shortSumTiles * tileColumns)
    schedule.sumBlock = tileColumns;
  if (!reducesColumns && grid.rows.extent > shortSumRows) {
    schedule.sumBlock = shortSumRows;
    schedule.tiling.tileRows =
        std::bit_floor<uint64_t>(std::min(tileRows, shortSumRows));
  }
  return schedule;
}

} // namespace

TileSchedule scheduleMap(const Kernel &kernel, const Target &target,
                         int workers) {
  return Scheduler(kernel, target).map(workers);
}

TileSchedule scheduleReduce(const Kernel &kernel, const Target &target,
                            int workers) {
  return Scheduler(kernel, target).reduce(workers);
}

} // namespace postfuse::cpu
