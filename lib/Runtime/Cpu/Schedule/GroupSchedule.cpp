#include "Runtime/Cpu/Schedule/GroupSchedule.h"

#include "Core/Plan/Accesses.h"
#include "Core/Support/Arithmetic.h"
#include "Runtime/Cpu/Schedule/Arithmetic.h"

namespace postfuse::cpu {
namespace {

/// With fewer tiles of rows than this, a product waits for weights from L3.
constexpr int64_t leastProductTiles = 8;
/// What a core moves between L2 and L3 in a cycle.
constexpr double bytesPerCycle = 4;
/// From here on, or from the size of L3, a tensor is worth avoiding for its
/// memory alone.
constexpr int64_t hugeBytes = 32 << 20;
/// Each byte of such a tensor counts as this many that move.
constexpr double memoryWeight = 8;

RowRange hullOf(RowRange one, RowRange other) {
  if (one.count() <= 0 || other.count() <= 0)
    return one.count() > 0 ? one : other;
  return {std::min(one.begin, other.begin), std::max(one.end, other.end)};
}

/// Works out what `tile` need not compute after the one `before`, if any.
void takeOver(GroupSchedule::Tile &tile, const GroupSchedule::Tile *before) {
  tile.continued = tile.members;
  tile.kept.resize(tile.links.size());
  // Beside a border, a tile may reach further back than the one before.
  const auto movesOn = [](RowRange old, RowRange range) {
    return old.count() <= 0 || range.count() <= 0 || old.begin <= range.begin;
  };
  if (!before || !std::ranges::equal(before->links, tile.links, movesOn))
    return;
  for (size_t member = 0; member < tile.members.size(); ++member)
    if (const RowRange done = before->members[member]; done.count() > 0) {
      RowRange &rows = tile.continued[member];
      rows.begin = std::min(std::max(rows.begin, done.end), rows.end);
    }
  for (size_t link = 0; link < tile.links.size(); ++link)
    if (const RowRange old = before->links[link]; old.count() > 0)
      tile.kept[link] = std::max<int64_t>(
          std::min(old.end, tile.links[link].end) - tile.links[link].begin, 0);
}

class GroupScheduler {
public:
  GroupScheduler(const StepRun &run, const TileCut &cut, const Target &target,
                 int workers)
      : run(run), cut(cut), target(target), workers(workers),
        matrices(cut.matrices.constant()),
        rows(rowsOf(run.kernels.size() - 1)) {}

  GroupSchedule schedule() const;

private:
  int64_t rowsOf(unsigned member) const {
    return run.kernels[member].loops[cut.members[member].axis].constant();
  }
  static double rowBytes(const TileCut::Link &link) {
    return byteSize(link.type, link.rowStride.constant());
  }
  GroupSchedule::Tile tileOf(RowRange last) const;
  double bytesOf(const GroupSchedule::Tile &tile) const;
  double sharedWeightBytes() const;
  int64_t leastRows() const;
  int64_t countTiles(double room) const;
  double cyclesPerRow(unsigned member) const;

  const StepRun &run;
  const TileCut &cut;
  const Target &target;
  int workers;
  int64_t matrices, rows;
};

/// Works back from the rows of the last member to those that they need.
GroupSchedule::Tile GroupScheduler::tileOf(RowRange last) const {
  GroupSchedule::Tile tile{std::vector<RowRange>(cut.members.size()),
                           std::vector<RowRange>(cut.links.size())};
  tile.members.back() = last;
  for (size_t index = cut.links.size(); index-- > 0;) {
    const TileCut::Link &link = cut.links[index];
    RowRange &read = tile.links[index];
    for (const auto &[member, step, first, end] : link.readers)
      if (const RowRange own = tile.members[member]; own.count() > 0)
        read = hullOf(
            read, {own.begin * step + first, (own.end - 1) * step + end + 1});
    const auto toWriter = [&](int64_t row) {
      return std::clamp<int64_t>(row - link.firstRow, 0, rowsOf(link.writer));
    };
    RowRange &written = tile.members[link.writer];
    written = hullOf(written, {toWriter(read.begin), toWriter(read.end)});
  }
  for (size_t index = 0; index < cut.links.size(); ++index) {
    const TileCut::Link &link = cut.links[index];
    const auto [begin, end] = tile.members[link.writer];
    tile.links[index] =
        hullOf(tile.links[index], {begin + link.firstRow, end + link.firstRow});
  }
  return tile;
}

double GroupScheduler::bytesOf(const GroupSchedule::Tile &tile) const {
  double bytes = 0;
  for (size_t index = 0; index < cut.links.size(); ++index)
    bytes += tile.links[index].count() * rowBytes(cut.links[index]);
  return bytes;
}

/// The weights that every tile of a matrix reads.
double GroupScheduler::sharedWeightBytes() const {
  double bytes = 0;
  for (size_t member = 0; member < cut.members.size(); ++member) {
    const auto &contraction = run.kernels[member].contraction;
    const unsigned axis = cut.members[member].axis;
    if (!contraction || contraction->weights.map.uses(axis))
      continue;
    double elements = 1;
    for (const Digit &digit : contraction->weights.map.digits)
      if (digit.field.axis > axis)
        elements *= digit.field.extent.constant();
    bytes += elements * bitWidth(contraction->weights.type) / 8;
  }
  return bytes;
}

/// The fewest rows of the last member that give each product enough of its own.
/// A matrix may have fewer.
int64_t GroupScheduler::leastRows() const {
  int64_t least = 1;
  for (size_t member = 0; member < cut.members.size(); ++member) {
    const Kernel &kernel = run.kernels[member];
    const unsigned axis = cut.members[member].axis;
    if (!kernel.contraction || kernel.contraction->weights.map.uses(axis))
      continue;
    int64_t productRows = rowsOf(member);
    for (unsigned inner = axis + 1;
         inner < kernel.loops.size() - kernel.reducedAxes; ++inner)
      if (!kernel.contraction->weights.map.uses(inner))
        productRows *= kernel.loops[inner].constant();
    least = std::max(least, ceilDiv(leastProductTiles * target.tileRows * rows,
                                    productRows));
  }
  return least;
}

/// The tiles of a matrix, if each may take `room` bytes.
int64_t GroupScheduler::countTiles(double room) const {
  const auto bytesFor = [&](int64_t count) {
    const int64_t first = (rows - count) / 2;
    return bytesOf(tileOf({first, first + count}));
  };
  int64_t tileRows = rows;
  for (const int64_t least = leastRows();
       tileRows > least && bytesFor(tileRows) > room;)
    tileRows = std::max(tileRows * 3 / 4, least);
  int64_t tiles = ceilDiv(rows, tileRows);
  // With this many tiles each, workers differ by too little to matter.
  constexpr int64_t manyTiles = 16;
  while (tiles < rows && matrices * tiles % workers != 0 &&
         matrices * tiles < manyTiles * workers)
    ++tiles;
  return tiles;
}

double GroupScheduler::cyclesPerRow(unsigned member) const {
  const Kernel &kernel = run.kernels[member];
  double indices = 1, depth = 1;
  for (size_t axis = cut.members[member].axis + 1; axis < kernel.loops.size();
       ++axis)
    (axis < kernel.loops.size() - kernel.reducedAxes ? indices : depth) *=
        kernel.loops[axis].constant();
  const double steps = kernel.program.size();
  return indices * (kernel.contraction ? depth + steps : depth * steps) /
         (2 * target.lanes());
}

GroupSchedule GroupScheduler::schedule() const {
  const double weights = sharedWeightBytes();
  const double cache = 0.75 * target.level2Bytes;
  const int64_t tiles =
      countTiles(std::clamp(cache - weights, cache / 3, cache / 2));
  GroupSchedule schedule{cut};
  schedule.workers = std::min<int64_t>(workers, matrices * tiles);
  // Whole tiles of the microkernel leave no row to a less efficient one.
  const int64_t unit =
      rows / tiles >= 4 * target.tileRows ? target.tileRows : 1;
  const auto startOf = [&](int64_t tile) {
    return std::min(startOfPart(ceilDiv(rows, unit), tile, tiles) * unit, rows);
  };
  double tileBytes = 0;
  for (int64_t tile = 0; tile < tiles; ++tile)
    tileBytes = std::max(tileBytes, bytesOf(schedule.tiles.emplace_back(tileOf(
                                        {startOf(tile), startOf(tile + 1)}))));

  for (int64_t tile = 0; tile < tiles; ++tile)
    takeOver(schedule.tiles[tile], tile ? &schedule.tiles[tile - 1] : nullptr);

  double saved = 0, memory = 0;
  for (const TileCut::Link &link : cut.links) {
    const double bytes = rowBytes(link) * rowsOf(link.writer) * matrices;
    const bool isLocal = run.buffers[link.buffer].isLocal;
    // A store to a line that is not in the cache first reads it.
    if (outgrowsCache(bytes, target, workers))
      saved += (isLocal ? 3 : 1) * bytes;
    if (isLocal && bytes > std::min(hugeBytes, target.level3Bytes))
      memory += bytes * (1 - double(schedule.workers) / (matrices * tiles));
  }
  double cost = 0;
  // On its own, a product reads its weights once for several short matrices.
  const int64_t passes = ceilDiv(matrices, ceilDiv(leastRows(), rows));
  // Weights are fetched ahead, so about half of their time is hidden.
  if (weights + tileBytes > cache)
    cost += (matrices * tiles - passes) * weights / 2;
  for (unsigned member = 0; member < cut.members.size(); ++member) {
    if (cut.members[member].isFill)
      continue;
    // Only where a worker starts are rows computed twice.
    const GroupSchedule::Tile &middle = schedule.tiles[tiles / 2];
    cost += (schedule.workers - 1) *
            (middle.continued[member].begin - middle.members[member].begin) *
            cyclesPerRow(member) * bytesPerCycle;
  }
  // The further a tile outgrows the cache, the less of it is found there.
  const double held = std::min(cache / tileBytes, 1.0);
  schedule.gain = saved * held * held + memoryWeight * memory - cost;
  if (schedule.workers < workers || matrices * tiles == 1)
    schedule.gain = 0;
  return schedule;
}

} // namespace

std::optional<GroupSchedule> scheduleGroup(const StepRun &run,
                                           const Target &target, int workers) {
  std::optional<GroupSchedule> best;
  for (const TileCut &cut : findTileCuts(run).found) {
    GroupSchedule schedule =
        GroupScheduler(run, cut, target, workers).schedule();
    // An inner cut has smaller tiles, and so has to be clearly better.
    if (schedule.gain > (best ? 1.125 * best->gain : 0))
      best = std::move(schedule);
  }
  return best;
}

} // namespace postfuse::cpu
