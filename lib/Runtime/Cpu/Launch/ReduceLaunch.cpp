// Each pass of a reduce kernel is a tile program. It leaves its reductions in
// scratch arrays with one element for each index that is kept.

#include "Core/Plan/ReducePasses.h"
#include "Core/Scalar/Evaluate.h"
#include "Runtime/Cpu/Launch/Launches.h"
#include "Runtime/Cpu/Launch/LongSums.h"
#include "Runtime/Cpu/Launch/Parallel.h"
#include "Runtime/Cpu/Launch/TileProgram.h"
#include "Runtime/Cpu/Schedule/CarriedValues.h"
#include "Runtime/Cpu/Schedule/TileSchedule.h"
#include "Runtime/Cpu/Schedule/Unroll.h"

#include <cstring>
#include <functional>

namespace postfuse::cpu {
namespace {

/// The most tiles of one row that workers share before their parts are
/// combined.
constexpr int64_t tilesPerRound = 512;

class ReduceLaunch final : public Launch {
public:
  ReduceLaunch(CodeCache &cache, const Kernel &kernel,
               const TileSchedule &schedule);

  size_t scratchBytes() const override { return layout.bytes(); }
  int workers() const override { return workerCount; }

  void run(const Frame &frame) const override {
    const int64_t blocks = ceilDiv(keptExtent, keptBlock);
    runShares(frame, sharesRows ? 1 : workerCount, layout.bytes(),
              outerExtent * blocks,
              [&](int64_t begin, int64_t end, std::byte *scratch) {
                for (int64_t index = begin; index < end; ++index)
                  runBlock(frame, scratch, index / blocks,
                           index % blocks * keptBlock);
              });
  }

private:
  /// A value that passes hand on in scratch memory. The reductions are the
  /// first local arrays of the tile programs, and the carried values follow.
  struct Local {
    ValueId id;
    ElementType type;
    Region<> elements;
  };

  struct Reduction : Local {
    Instruction combiner;
    uint64_t identity;
    /// One for each tile of a round, if workers share a row.
    Region<uint64_t> parts;
    /// Present for a long sum of floats.
    std::optional<Region<double>> totals;
  };

  struct Pass {
    TileProgram program;
    /// The numbers of the reductions that it computes.
    std::vector<size_t> due;
  };

  void chooseBlocks(const TileSchedule &schedule, const Target &target);
  void reserveLocals(const Kernel &kernel, const Target &target);
  TileOperand resultsOf(size_t reduction, bool keptAreRows) const {
    return TileOperand::inLocal(reduction, reductions[reduction].type,
                                keptAreRows ? fold : 0, !keptAreRows);
  }
  TileOperand carrierOf(size_t value) const {
    return TileOperand::inLocal(reductions.size() + value, carried[value].type,
                                carriedPitch, 1);
  }
  std::vector<Scalar> include(TileRecipe &recipe, const Kernel &kernel,
                              const Grid &grid, std::optional<int> pass,
                              std::vector<ValueId> values) const;
  void addPass(CodeCache &cache, const Kernel &kernel,
               const TileSchedule &schedule, int pass);

  void pointAt(std::byte **locals, std::byte *scratch, int64_t kept,
               int64_t reduced) const;
  void runBlock(const Frame &frame, std::byte *scratch, int64_t outer,
                int64_t first) const;
  void foldColumns(const Pass &pass, std::byte *scratch, int64_t count) const;
  void shareRow(const Frame &frame, const Pass &pass, int64_t outer,
                int64_t row, int64_t withinBlock) const;
  /// Calls `visit` with the long sums of `pass`, for `count` kept indices.
  void forEachLongSum(const Pass &pass, std::byte *scratch, int64_t withinBlock,
                      int64_t count, auto visit) const {
    for (const size_t i : pass.due)
      if (const Reduction &sum = reductions[i]; sum.totals)
        visit(LongSums(sum.elements.in(scratch) + withinBlock * sizeof(float),
                       sum.totals->in(scratch), count));
  }

  bool reducesColumns;
  int workerCount;
  int64_t outerExtent, keptExtent, reducedExtent;
  /// The kept indices of one task, and those that go through the passes at
  /// once.
  int64_t keptBlock, keptStep;
  int64_t reducedBlock, sumBlock;
  /// As TileSchedule has it. The kept indices above count each column.
  int64_t fold;
  /// Whether there are so few rows that the workers share each one's tiles.
  bool sharesRows;

  ScratchLayout layout;
  // By value.
  std::vector<int> passOf;
  std::vector<bool> varies;

  std::vector<Reduction> reductions;
  std::vector<Local> carried;
  int64_t carriedPitch = 0;
  Region<std::byte *> localAddresses;
  std::vector<Pass> passes;
  /// Stores what does not vary along the reduced loops: one result to a column,
  /// or to a row if the columns are folded.
  std::optional<TileProgram> summary;
};

void ReduceLaunch::chooseBlocks(const TileSchedule &schedule,
                                const Target &target) {
  const Tiling &tiling = schedule.tiling;
  keptExtent = tiling.rows, keptBlock = keptStep = tiling.tileRows;
  reducedExtent = tiling.columns, reducedBlock = tiling.tileColumns;
  sumBlock = schedule.sumBlock, fold = schedule.fold();
  if (!reducesColumns) {
    std::swap(keptExtent, reducedExtent);
    std::swap(keptBlock, reducedBlock);
    keptStep = keptBlock;
  } else if (keptBlock < keptExtent) {
    // These are the columns of the summary.
    keptBlock =
        std::max<int64_t>(roundDown(keptBlock, target.lanes()), target.lanes());
  }
  sharesRows = reducesColumns && reducedExtent >= workerCount * reducedBlock &&
               outerExtent * ceilDiv(keptExtent, keptBlock) < workerCount;
  if (sharesRows)
    keptStep = 1;
}

void ReduceLaunch::reserveLocals(const Kernel &kernel, const Target &target) {
  const Program &program = kernel.program;
  for (ValueId id = 0; id < program.size(); ++id)
    if (const auto [primitive, type, operands, immediate] = program[id];
        isReduction(primitive))
      reductions.push_back(
          {{id, elementHolding(type), layout.reserve(keptBlock * 8)},
           {combinerOf(primitive, type), type},
           identityOf(primitive, type),
           layout.reserve<uint64_t>(sharesRows ? tilesPerRound : 0)});
  for (Reduction &reduction : reductions)
    if (sumBlock && reduction.combiner.primitive == Primitive::FAdd &&
        reduction.type == ElementType::F32)
      reduction.totals = layout.reserve<double>(keptStep);

  // Carrying pays only while the values stay in the cache.
  carriedPitch =
      roundUp(reducesColumns ? reducedExtent : keptStep, target.lanes());
  const double elements =
      double(carriedPitch) * (reducesColumns ? keptStep : reducedExtent);
  double room = sharesRows ? 0 : target.level2Bytes / 2;
  for (const ValueId id : findCarriedValues(kernel)) {
    const ElementType type = elementHolding(program[id].type);
    const double bytes = elements * byteSize(type, 1);
    room -= bytes;
    if (room > 0)
      carried.push_back({id, type, layout.reserve(bytes)});
  }
  localAddresses =
      layout.reserve<std::byte *>(reductions.size() + carried.size());
}

/// Adds `values` to `recipe`, and the stores of `pass`, or of the summary if
/// there is none. Gives the new values, and then those that are stored.
std::vector<Scalar> ReduceLaunch::include(TileRecipe &recipe,
                                          const Kernel &kernel,
                                          const Grid &grid,
                                          std::optional<int> pass,
                                          std::vector<ValueId> values) const {
  const size_t firstStored = values.size();
  std::vector<TileOperand> outputs;
  for (size_t i = 0; i < kernel.stores.size(); ++i) {
    const auto &[access, value] = kernel.stores[i];
    // The summary is blind to the reduced loops. One of extent 1 is gone from
    // the store, but can still guard a load.
    const bool isInPass = varies[value] || usesReducedLoops(kernel, access);
    if (isInPass ? pass == passOf[value] : !pass) {
      values.push_back(value);
      outputs.push_back(TileOperand::of(access, grid, kernel.loads.size() + i));
    }
  }

  const auto replace = [&](ValueId id) -> std::optional<Scalar> {
    if (isReduction(kernel.program[id].primitive))
      return recipe.load(
          resultsOf(std::ranges::lower_bound(reductions, id, {}, &Local::id) -
                        reductions.begin(),
                    pass ? reducesColumns : fold != 1));
    const auto found = std::ranges::lower_bound(carried, id, {}, &Local::id);
    if (found != carried.end() && found->id == id && pass > passOf[id])
      return recipe.load(carrierOf(found - carried.begin()));
    return std::nullopt;
  };
  std::vector<Scalar> scalars =
      recipe.include(kernel, grid, 0, values, replace);
  for (size_t i = 0; i < outputs.size(); ++i)
    recipe.store(outputs[i], scalars[firstStored + i]);
  return scalars;
}

void ReduceLaunch::addPass(CodeCache &cache, const Kernel &kernel,
                           const TileSchedule &schedule, int pass) {
  std::vector<size_t> due, handedOn;
  std::vector<ValueId> wanted;
  for (size_t i = 0; i < reductions.size(); ++i)
    if (passOf[reductions[i].id] == pass + 1) {
      due.push_back(i);
      wanted.push_back(kernel.program[reductions[i].id].operands[0]);
    }
  for (size_t i = 0; i < carried.size(); ++i)
    if (passOf[carried[i].id] == pass) {
      handedOn.push_back(i);
      wanted.push_back(carried[i].id);
    }

  TileRecipe recipe;
  const std::vector<Scalar> values =
      include(recipe, kernel, schedule.grid, pass, wanted);
  auto value = values.begin();
  for (const size_t i : due) {
    const Instruction &reduction = kernel.program[reductions[i].id];
    const TileOperand results = resultsOf(i, reducesColumns);
    recipe.store(results,
                 reducesColumns
                     ? recipe.builder.apply(reduction.primitive, reduction.type,
                                            {*value++})
                     : addTerm(reduction, recipe.load(results), *value++));
  }
  for (const size_t i : handedOn)
    recipe.store(carrierOf(i), *value++);
  if (!values.empty())
    passes.push_back(
        {{cache, layout, std::move(recipe), schedule.tiling}, std::move(due)});
}

ReduceLaunch::ReduceLaunch(CodeCache &cache, const Kernel &kernel,
                           const TileSchedule &schedule)
    : reducesColumns(schedule.reducesColumns), workerCount(schedule.workers),
      outerExtent(schedule.grid.outer.extent),
      passOf(findPasses(kernel.program)), varies(findVaryingValues(kernel)) {
  chooseBlocks(schedule, cache.target());
  reserveLocals(kernel, cache.target());
  const int lastPass = *std::ranges::max_element(passOf);
  for (int pass = 0; pass <= lastPass && reducedExtent != 0; ++pass)
    addPass(cache, kernel, schedule, pass);

  TileRecipe recipe;
  const auto &[outer, rows, columns] = schedule.grid;
  Grid kept{outer, Loop(outer.terms.size()), reducesColumns ? rows : columns};
  Tiling tiling{1, keptExtent, 1, std::min(keptBlock, keptExtent)};
  if (schedule.results) {
    kept = {outer, *schedule.results, Loop(outer.terms.size())};
    tiling = {keptExtent / fold, 1, keptBlock / fold, 1};
  }
  if (!include(recipe, kernel, kept, std::nullopt, {}).empty())
    summary.emplace(cache, layout, std::move(recipe), tiling);
}

/// Sets `locals` for a tile that starts `kept` indices into the block.
void ReduceLaunch::pointAt(std::byte **locals, std::byte *scratch, int64_t kept,
                           int64_t reduced) const {
  for (const Local &reduction : reductions)
    *locals++ = reduction.elements.in(scratch) + byteSize(reduction.type, kept);
  const int64_t offset = reducesColumns ? reduced : reduced * carriedPitch;
  for (const Local &value : carried)
    *locals++ = value.elements.in(scratch) + byteSize(value.type, offset);
}

void ReduceLaunch::runBlock(const Frame &frame, std::byte *scratch,
                            int64_t outer, int64_t first) const {
  const int64_t count = std::min(keptBlock, keptExtent - first);
  std::byte **locals = localAddresses.in(scratch);
  const Memory memory{frame.buffers, locals, scratch};
  for (const Reduction &reduction : reductions)
    withUnsignedOfWidth(bitWidth(reduction.type), [&]<typename Bits>(Bits) {
      std::fill_n(reinterpret_cast<Bits *>(reduction.elements.in(scratch)),
                  count, Bits(reduction.identity));
    });

  for (int64_t done = 0; done < count; done += keptStep) {
    const int64_t kept = std::min(keptStep, count - done);
    for (const Pass &pass : passes) {
      if (sharesRows) {
        shareRow(frame, pass, outer, first + done, done);
        continue;
      }
      for (int64_t start = 0; start < reducedExtent; start += reducedBlock) {
        const int64_t reduced = std::min(reducedBlock, reducedExtent - start);
        if (sumBlock && start % sumBlock == 0)
          forEachLongSum(pass, scratch, done, kept,
                         [&](LongSums sums) { sums.startBlock(start == 0); });
        pointAt(locals, scratch, done, start);
        pass.program.run(memory,
                         reducesColumns
                             ? Tile{outer, first + done, kept, start, reduced}
                             : Tile{outer, start, reduced, first, kept});
      }
      if (sumBlock)
        forEachLongSum(pass, scratch, done, kept,
                       std::mem_fn(&LongSums::finish));
      if (fold != 1)
        foldColumns(pass, scratch, kept);
    }
  }

  pointAt(locals, scratch, 0, 0);
  if (summary)
    summary->run(memory, fold == 1
                             ? Tile{outer, 0, 1, first, count}
                             : Tile{outer, first / fold, count / fold, 0, 1});
}

/// Combines the columns of each result, and gives each of them the total.
void ReduceLaunch::foldColumns(const Pass &pass, std::byte *scratch,
                               int64_t count) const {
  for (const size_t i : pass.due) {
    const Reduction &reduction = reductions[i];
    const Instruction &combiner = reduction.combiner;
    withUnsignedOfWidth(bitWidth(reduction.type), [&]<typename Bits>(Bits) {
      auto *columns = reinterpret_cast<Bits *>(reduction.elements.in(scratch));
      for (Bits *run = columns; run < columns + count; run += fold) {
        uint64_t total = reduction.identity;
        for (const Bits part : std::span(run, fold))
          total = evaluate(combiner, combiner.type, {total, part});
        std::fill_n(run, fold, Bits(total));
      }
    });
  }
}

/// Each tile is reduced apart, and the parts are combined in their order. That
/// is what one worker does too, so the result has the same bits.
void ReduceLaunch::shareRow(const Frame &frame, const Pass &pass, int64_t outer,
                            int64_t row, int64_t withinBlock) const {
  std::byte *shared = frame.scratch;
  const int64_t allTiles = ceilDiv(reducedExtent, reducedBlock);
  for (int64_t first = 0; first < allTiles; first += tilesPerRound) {
    const int64_t tiles = std::min(tilesPerRound, allTiles - first);
    const auto reduceTiles = [&](int64_t tile, int64_t end, std::byte *own) {
      std::byte **locals = localAddresses.in(own);
      pointAt(locals, shared, withinBlock, 0);
      for (; tile < end; ++tile) {
        for (const size_t i : pass.due) {
          uint64_t &part = reductions[i].parts.in(shared)[tile];
          part = reductions[i].identity;
          locals[i] = reinterpret_cast<std::byte *>(&part);
        }
        const int64_t start = (first + tile) * reducedBlock;
        pass.program.run({frame.buffers, locals, own},
                         {outer, row, 1, start,
                          std::min(reducedBlock, reducedExtent - start)});
      }
    };
    runShares(frame, workerCount, layout.bytes(), tiles, reduceTiles);

    for (const size_t i : pass.due) {
      const Reduction &reduction = reductions[i];
      const int64_t bytes = byteSize(reduction.type, 1);
      std::byte *result = reduction.elements.in(shared) + withinBlock * bytes;
      for (int64_t tile = 0; tile < tiles; ++tile) {
        if (reduction.totals)
          LongSums(result, reduction.totals->in(shared), 1)
              .startBlock(first + tile == 0);
        uint64_t total = 0;
        std::memcpy(&total, result, bytes);
        total = evaluate(reduction.combiner, reduction.combiner.type,
                         {total, reduction.parts.in(shared)[tile]});
        std::memcpy(result, &total, bytes);
      }
    }
  }
  forEachLongSum(pass, shared, withinBlock, 1, std::mem_fn(&LongSums::finish));
}

} // namespace

std::unique_ptr<Launch> compileReduce(CodeCache &cache, const Kernel &kernel,
                                      const TileSchedule &schedule) {
  return std::make_unique<ReduceLaunch>(cache, kernel, schedule);
}

} // namespace postfuse::cpu
