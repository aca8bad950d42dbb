// A reduce kernel runs in passes over a block that stays in cache. A pass does
// all that the reductions finished so far allow, and leaves the next ones in
// scratch arrays with one element for each index that is kept. Softmax takes
// three passes; weights with their compensation take one.

#include "X86/Launches.h"
#include "X86/Parallel.h"
#include "X86/TileSchedule.h"

namespace postfuse::x86 {
namespace {

/// For each value, the first pass that can use it.
std::vector<int> findPasses(const Program &program) {
  std::vector<int> passes;
  for (const Instruction &instruction : program) {
    int pass = 0;
    for (unsigned i = 0; i < operandCount(instruction.primitive); ++i)
      pass = std::max(pass, passes[instruction.operands[i]]);
    passes.push_back(pass + isReduction(instruction.primitive));
  }
  return passes;
}

class ReduceLaunch final : public Launch {
public:
  ReduceLaunch(CodeCache &cache, const Kernel &kernel,
               const TileSchedule &schedule);

  size_t scratchBytes() const override { return layout.bytes(); }

  void run(const Frame &frame) const override {
    const int64_t blocks = ceilDiv(keptExtent, keptBlock);
    runShares(frame, workers, layout.bytes(), outerExtent * blocks,
              [&](int64_t begin, int64_t end, std::byte *scratch) {
                for (int64_t index = begin; index < end; ++index)
                  runBlock(frame, scratch, index / blocks,
                           index % blocks * keptBlock);
              });
  }

private:
  struct Reduction {
    ValueId id;
    ElementType type;
    uint64_t identity;
    Region<> results;
  };

  /// Reads and writes for `recipe` in `grid`.
  std::vector<Scalar> include(TileRecipe &recipe, const Kernel &kernel,
                              const Grid &grid, bool keptAreRows,
                              std::span<const ValueId> values) const;
  TileOperand resultsOf(size_t reduction, bool keptAreRows) const {
    return TileOperand::inLocal(reduction, reductions[reduction].type,
                                keptAreRows, !keptAreRows);
  }
  void addReduction(TileRecipe &recipe, const Instruction &instruction,
                    size_t reduction, Scalar operand) const;
  void runBlock(const Frame &frame, std::byte *scratch, int64_t outer,
                int64_t first) const;

  bool reducesColumns;
  int workers;
  int64_t outerExtent, keptExtent, reducedExtent;
  /// The kept indices of one task, and those that go through the passes at
  /// once.
  int64_t keptBlock, keptStep;
  int64_t reducedBlock;
  ScratchLayout layout;
  std::vector<Reduction> reductions;
  Region<std::byte *> resultAddresses;
  std::vector<TileProgram> passes;
  /// Stores what does not vary along the reduced loops, one index to a column.
  std::optional<TileProgram> summary;
};

std::vector<Scalar>
ReduceLaunch::include(TileRecipe &recipe, const Kernel &kernel,
                      const Grid &grid, bool keptAreRows,
                      std::span<const ValueId> values) const {
  return recipe.include(
      kernel.program, values, [&](ValueId id) -> std::optional<Scalar> {
        const Instruction &instruction = kernel.program[id];
        if (instruction.primitive == Primitive::Load)
          return recipe.load(
              TileOperand::of(kernel.loads[instruction.immediate], grid,
                              instruction.immediate));
        if (!isReduction(instruction.primitive))
          return std::nullopt;
        const auto found =
            std::ranges::lower_bound(reductions, id, {}, &Reduction::id);
        return recipe.load(resultsOf(found - reductions.begin(), keptAreRows));
      });
}

void ReduceLaunch::addReduction(TileRecipe &recipe,
                                const Instruction &instruction,
                                size_t reduction, Scalar operand) const {
  const auto [primitive, type, operands, immediate] = instruction;
  const TileOperand results = resultsOf(reduction, reducesColumns);
  recipe.store(results,
               reducesColumns
                   ? recipe.builder.apply(primitive, type, {operand})
                   : recipe.builder.apply(combinerOf(primitive, type), type,
                                          {recipe.load(results), operand}));
}

ReduceLaunch::ReduceLaunch(CodeCache &cache, const Kernel &kernel,
                           const TileSchedule &schedule)
    : reducesColumns(schedule.reducesColumns), workers(schedule.workers),
      outerExtent(schedule.grid.outer.extent) {
  const auto &[outer, rows, columns] = schedule.grid;
  const Tiling &tiling = schedule.tiling;
  keptExtent = rows.extent, keptBlock = tiling.tileRows;
  reducedExtent = columns.extent, reducedBlock = tiling.tileColumns;
  if (!reducesColumns) {
    std::swap(keptExtent, reducedExtent);
    std::swap(keptBlock, reducedBlock);
  } else if (keptBlock < keptExtent) {
    // These are the columns of the summary.
    keptBlock = std::max<int64_t>(roundDown(keptBlock, cache.target().lanes()),
                                  cache.target().lanes());
  }

  const Program &program = kernel.program;
  for (ValueId id = 0; id < program.size(); ++id)
    if (const auto &step = program[id]; isReduction(step.primitive))
      reductions.push_back({id, elementHolding(step.type),
                            identityOf(step.primitive, step.type),
                            layout.reserve(keptBlock * sizeof(int64_t))});
  resultAddresses = layout.reserve<std::byte *>(reductions.size());

  const std::vector<int> passOf = findPasses(program);
  const int lastPass = *std::ranges::max_element(passOf);
  const auto isSummary = [&](const Store &store) {
    for (size_t axis = kernel.loops.size() - kernel.reducedAxes;
         axis < kernel.loops.size(); ++axis)
      if (store.access.map.uses(axis))
        return false;
    return true;
  };
  const auto addStores = [&](TileRecipe &recipe, const Grid &grid,
                             bool keptAreRows, std::vector<ValueId> values,
                             auto belongs) {
    const size_t first = values.size();
    std::vector<TileOperand> operands;
    for (size_t i = 0; i < kernel.stores.size(); ++i)
      if (const Store &store = kernel.stores[i]; belongs(store)) {
        values.push_back(store.value);
        operands.push_back(
            TileOperand::of(store.access, grid, kernel.loads.size() + i));
      }
    std::vector<Scalar> scalars =
        include(recipe, kernel, grid, keptAreRows, values);
    for (size_t i = 0; i < operands.size(); ++i)
      recipe.store(operands[i], scalars[first + i]);
    return scalars;
  };

  for (int pass = 0; pass <= lastPass && reducedExtent != 0; ++pass) {
    std::vector<size_t> due;
    std::vector<ValueId> operands;
    for (size_t i = 0; i < reductions.size(); ++i)
      if (passOf[reductions[i].id] == pass + 1) {
        due.push_back(i);
        operands.push_back(program[reductions[i].id].operands[0]);
      }
    TileRecipe recipe;
    const std::vector<Scalar> values = addStores(
        recipe, schedule.grid, reducesColumns, operands, [&](auto &store) {
          return !isSummary(store) && passOf[store.value] == pass;
        });
    for (size_t i = 0; i < due.size(); ++i)
      addReduction(recipe, program[reductions[due[i]].id], due[i], values[i]);
    if (!values.empty())
      passes.emplace_back(cache, layout, std::move(recipe), tiling);
  }

  TileRecipe recipe;
  const Grid kept{outer, Loop(outer.terms.size()),
                  reducesColumns ? rows : columns};
  if (!addStores(recipe, kept, false, {}, isSummary).empty())
    summary.emplace(cache, layout, std::move(recipe),
                    Tiling{1, keptExtent, 1, std::min(keptBlock, keptExtent)});
  keptStep = reducesColumns ? tiling.tileRows : keptBlock;
}

void ReduceLaunch::runBlock(const Frame &frame, std::byte *scratch,
                            int64_t outer, int64_t first) const {
  const int64_t count = std::min(keptBlock, keptExtent - first);
  std::byte **locals = resultAddresses.in(scratch);
  const Memory memory{frame.buffers, locals, scratch};
  const auto pointAt = [&](int64_t index) {
    for (size_t i = 0; i < reductions.size(); ++i)
      locals[i] = reductions[i].results.in(scratch) +
                  byteSize(reductions[i].type, index);
  };

  for (const Reduction &reduction : reductions)
    withUnsignedOfWidth(bitWidth(reduction.type), [&]<typename Bits>(Bits) {
      std::fill_n(reinterpret_cast<Bits *>(reduction.results.in(scratch)),
                  count, Bits(reduction.identity));
    });

  for (int64_t done = 0; done < count; done += keptStep) {
    pointAt(done);
    const int64_t kept = std::min(keptStep, count - done);
    for (const TileProgram &pass : passes)
      for (int64_t start = 0; start < reducedExtent; start += reducedBlock) {
        const int64_t reduced = std::min(reducedBlock, reducedExtent - start);
        pass.run(memory, reducesColumns
                             ? Tile{outer, first + done, kept, start, reduced}
                             : Tile{outer, start, reduced, first, kept});
      }
  }

  pointAt(0);
  if (summary)
    summary->run(memory, {outer, 0, 1, first, count});
}

} // namespace

std::unique_ptr<Launch> compileReduce(CodeCache &cache, const Kernel &kernel,
                                      int workers) {
  return std::make_unique<ReduceLaunch>(
      cache, kernel, scheduleReduce(kernel, cache.target(), workers));
}

} // namespace postfuse::x86
