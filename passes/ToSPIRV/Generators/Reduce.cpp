// In each pass over the reduced dimension (see Core/Plan/ReducePasses.h), each
// invocation accumulates a partial result, and the workgroup then combines
// those. A long dimension is split among workgroups, with a round for each
// pass.
//
// If the reduced dimension is contiguous, a workgroup takes one row and
// combines by subgroups. If not, it takes a strip of columns and combines in a
// tree. Where one step covers the dimension, its values stay in registers from
// pass to pass.

#include "Core/Plan/ReducePasses.h"
#include "ToSPIRV/Emitter/Emitter.h"
#include "ToSPIRV/Emitter/Part.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/Monoid.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

enum : unsigned { Kept, Reduced };

constexpr unsigned mostInvocations = 1024;
/// A smaller workgroup leaves part of a subgroup idle.
constexpr unsigned fewestInvocations = 32;
/// The runs that an invocation loads before it waits for the first.
constexpr unsigned runsInFlight = 4;
/// Half of what an H100 holds at once, which saturates its memory.
constexpr int64_t invocationsWanted = 1 << 17;

/// What happens in one walk over the reduced dimension.
struct Pass {
  std::vector<ValueId> reductions;
  std::vector<Store> stores;
};

struct Passes {
  std::vector<Pass> passes;
  /// The stores that happen once, at the end.
  std::vector<Store> finalStores;
};

Passes planPasses(const Kernel &kernel) {
  Passes plan;
  auto passAt = [&](size_t number) -> Pass & {
    plan.passes.resize(std::max(plan.passes.size(), number + 1));
    return plan.passes[number];
  };

  std::vector<int> firstPass = findPasses(kernel.program);
  for (ValueId id = 0; id < kernel.program.size(); ++id)
    if (isReduction(kernel.program[id].primitive))
      passAt(firstPass[id] - 1).reductions.push_back(id);

  // A store to a buffer that is also loaded waits for the last pass.
  std::vector<Store> overwriting;
  for (const Store &store : kernel.stores) {
    if (!usesReducedLoops(kernel, store.access)) {
      plan.finalStores.push_back(store);
      continue;
    }
    Pass &pass = passAt(firstPass[store.value]);
    bool isLoaded =
        std::ranges::count(kernel.loads, store.access.buffer, &Access::buffer);
    (isLoaded ? overwriting : pass.stores).push_back(store);
  }
  for (const Store &store : overwriting)
    plan.passes.back().stores.push_back(store);
  return plan;
}

/// For each reduction of a pass, the partial results of one invocation.
using Accumulators = std::map<ValueId, std::vector<Pointer>>;

/// The order in memory that the kernel follows: that of its largest access.
IndexMap leadingMap(const Kernel &kernel) {
  auto found = std::ranges::max_element(
      kernel.loads, {}, [&](auto &load) { return trafficOf(kernel, load); });
  return found == kernel.loads.end() ? IndexMap() : found->map;
}

class ReduceShader {
public:
  /// The reduced extent is at most `bound`, if there is one.
  ReduceShader(const Kernel &kernel, Shader &shader, unsigned invocationLimit,
               std::optional<int64_t> bound)
      : shader(shader), leader(leadingMap(kernel)),
        space(shader, kernel,
              {inMemoryOrder(kernel, keptLoops(kernel), leader),
               inMemoryOrder(kernel, reducedLoops(kernel), leader)}),
        emitter(space), plan(planPasses(kernel)) {
    int64_t kept = typical(space.dimensions[Kept].extent);
    int64_t reduced = bound.value_or(typical(space.dimensions[Reduced].extent));
    bool isContiguous =
        innermostLoop(kernel, leader) == space.dimensions[Reduced].loops[0];
    bool isWindow = bound > 0 && bound < fewestInvocations &&
                    plan.passes.size() == 1 && plan.passes[0].stores.empty() &&
                    bound <= mostWindowRuns();
    if (isWindow)
      scheduleWindows(kept, reduced);
    else if (reduced >= fewestInvocations && (isContiguous || kept == 1))
      scheduleRows(kept, reduced, invocationLimit);
    else
      scheduleColumns(kept, reduced, invocationLimit);
    if (!isWindow)
      batch = std::clamp<int64_t>(ceilDiv(reduced, stride()), 1, mostBatch());
    isOneStep = bound > 0 && bound <= batch * stride();
  }

  void generate() {
    unsigned widest = 1;
    unsigned savedWords = 0;
    for (const Pass &pass : plan.passes) {
      for (ValueId id : pass.reductions) {
        unsigned words = wordsOf(kindOf(space.kernel.program[id].type));
        widest = std::max(widest, words);
        // Each starts at a multiple of two words.
        savedAt[id] = savedWords;
        savedWords += roundUp(words * keptTile(), 2);
      }
    }
    unsigned invocations = keptLanes * reducedLanes;
    shared.emplace(shader, invocations * keptCount() * widest);
    if (!isOneStep && !plan.passes.empty())
      shader.variant.split = chooseSplit(savedWords);

    space.launch(invocations, {{Kept, keptTile()}}, [&](const Point &corner) {
      Part part(shader, space.dimensions[Reduced].extent);
      Point own = corner.moved(Kept, firstKept());
      for (unsigned pass = 0; pass < plan.passes.size(); ++pass)
        runPass(pass, part, own);
      shader.when(part.finishes() & equal(reducedLane(), 0), [&] {
        Results results;
        addTotals(results, 1);
        emitter.store({&own, 1}, {Kept, keptCount()}, plan.finalStores,
                      results);
      });
    });
  }

private:
  void scheduleRows(int64_t kept, int64_t reduced, unsigned invocationLimit) {
    run = emitter.chooseRun(Reduced);
    // With several passes, one step should cover the row.
    int64_t lanes = plan.passes.size() > 1
                        ? ceilDiv(reduced, int64_t(run.count) * mostBatch())
                        : reduced / run.count / runsInFlight;
    // Few rows take as long as one invocation does, so each gets fewer runs.
    if (kept * lanes < invocationsWanted / runsInFlight)
      lanes = std::max(lanes, std::min<int64_t>(ceilDiv(reduced, run.count),
                                                portableInvocations));
    reducedLanes = powerOfTwoFor(lanes, fewestInvocations, invocationLimit);
    shader.variant.name = variantName("reduce_rows", {reducedLanes});
  }

  void scheduleColumns(int64_t kept, int64_t reduced,
                       unsigned invocationLimit) {
    // Their runs fill a line of the cache.
    constexpr unsigned fewestKeptLanes = 8;
    run = emitter.chooseRun(Kept);
    int64_t runs = std::max<int64_t>(1, ceilDiv(kept, run.count));
    keptLanes = powerOfTwoFor(runs, 1, fewestKeptLanes);
    // Shared memory holds a run of 64-bit values for each invocation.
    unsigned fitting = portableSharedBytes / sizeof(int64_t) / run.count;
    invocationLimit = std::min(invocationLimit, fitting);
    reducedLanes = powerOfTwoFor(
        std::min(invocationsWanted / runs, reduced / runsInFlight), 1,
        invocationLimit / keptLanes);
    unsigned usual = std::min<unsigned>(portableInvocations, invocationLimit);
    keptLanes = std::max(keptLanes, usual / reducedLanes);
    shader.variant.name =
        variantName("reduce_columns", {keptLanes * run.count, reducedLanes});
  }

  /// Only the terms are computed for each index of a window, and what follows
  /// the reductions is not.
  int64_t mostWindowRuns() const {
    constexpr int64_t instructions = 512;
    const std::vector<ValueId> &reductions = plan.passes[0].reductions;
    return reductions.empty() ? 0 : instructions / (reductions.back() + 1);
  }

  /// A reduction as short as the window of a pooling or a depthwise convolution
  /// is straight code in one invocation, so all its loads overlap.
  void scheduleWindows(int64_t kept, int64_t reduced) {
    constexpr int64_t mostElements = 128;
    run = emitter.chooseRun(Kept);
    while (run.count > 1 && run.count * reduced > mostElements)
      run.count /= 2;
    while (run.count > 2 && kept / run.count < invocationsWanted / 4)
      run.count /= 2;
    keptLanes = portableInvocations / 2;
    batch = reduced;
    shader.variant.name = variantName("reduce_windows", {run.count});
  }

  Split chooseSplit(unsigned savedWords) const {
    // A multiprocessor takes as long over so many elements as a dispatch does.
    // With fewer in a step, a workgroup mostly waits for memory.
    constexpr int64_t busyElements = 8192;
    // An accumulator takes so many terms at most.
    constexpr int64_t mostSteps = 1024;
    // A pass has two loops, and what is left is for the combining.
    int64_t iterations = Split::loopLimit / 3 / std::ssize(plan.passes);
    int64_t step = batch * stride();
    int64_t leastSteps = step * keptTile() < busyElements ? 2 : 1;
    return {.extent = space.dimensions[Reduced].extent,
            .leastLength = step * leastSteps,
            .mostLength = step * std::clamp(iterations, leastSteps, mostSteps),
            .groupsWanted = invocationsWanted / keptLanes / reducedLanes,
            .mostPartsInLoopLimit = iterations * reducedLanes,
            .scratchBytesPerGroup = savedWords * int64_t(sizeof(uint32_t)),
            .passes = uint32_t(plan.passes.size()),
            .hasFinalRound = !plan.finalStores.empty()};
  }

  bool takesRows() const { return run.dimension == Reduced; }
  /// The results of a reduction that one invocation accumulates, and the first.
  unsigned keptCount() const { return takesRows() ? 1 : run.count; }
  Value firstKept() const {
    return shader.invocation() % keptLanes * keptCount();
  }
  /// Those of a workgroup.
  int64_t keptTile() const { return int64_t(keptLanes) * keptCount(); }
  Value reducedLane() const {
    return reducedLanes == 1 ? shader.i32(0) : shader.invocation() / keptLanes;
  }
  /// The indices of the reduced dimension in a run of each invocation.
  int64_t stride() const {
    return int64_t(reducedLanes) * run.count / keptCount();
  }
  unsigned mostBatch() const {
    return emitter.chooseBatch(run, run.count * runsInFlight);
  }

  /// Adds the finished reductions, spread over the lanes of `runs` runs.
  void addTotals(Results &results, size_t runs) const {
    for (auto [id, lanes] : totals) {
      lanes.resize(run.count, Value(lanes.front()));
      results[id].assign(runs, lanes);
    }
  }

  Monoid monoidOf(ValueId id) const { return Monoid(space.kernel.program[id]); }

  void runPass(unsigned number, const Part &part, const Point &own) {
    const Pass &pass = plan.passes[number];
    Accumulators accumulators;
    for (ValueId id : pass.reductions)
      for (unsigned lane = 0; lane < keptCount(); ++lane)
        accumulators[id].push_back(
            shader.variable(shader.hide(monoidOf(id).identity(shader))));

    if (isOneStep)
      takeStep(pass, accumulators, own, part.begin, inRegisters);
    else
      shader.when(part.walks(number), [&] {
        shader.loop(part.begin, part.end, batch * stride(),
                    [&](const Value &first) {
                      Results results;
                      takeStep(pass, accumulators, own, first, results);
                    });
      });

    auto savedBy = [&](const Value &other, ValueId id, unsigned lane) {
      Kind kind = accumulators[id][lane].type.kind;
      return part.scratch(
          other, (firstKept() + lane) * wordsOf(kind) + savedAt.at(id), kind);
    };
    if (shader.variant.split && !accumulators.empty())
      shader.loop(
          reducedLane(), part.saved(number), reducedLanes,
          [&](const Value &other) {
            for (const auto &[id, sums] : accumulators)
              for (unsigned lane = 0; lane < sums.size(); ++lane)
                sums[lane].store(monoidOf(id).combine(
                    sums[lane].load(), savedBy(other, id, lane).load()));
          });

    for (ValueId id : pass.reductions) {
      Monoid monoid = monoidOf(id);
      Values lanes = loadAll(accumulators[id]);
      lanes = takesRows() && wordsOf(lanes.front().kind()) == 1
                  ? Values{monoid.combineWorkgroup(lanes.front(), *shared)}
                  : combineInTree(monoid, lanes);
      shader.when(part.saves(number) & equal(reducedLane(), 0), [&] {
        for (unsigned lane = 0; lane < lanes.size(); ++lane)
          savedBy(part.number, id, lane).store(lanes[lane]);
      });
      for (const Value &lane : lanes)
        totals[id].push_back(monoid.decode(lane));
    }
  }

  /// Does the work of `pass` on a batch of runs from index `first` on.
  void takeStep(const Pass &pass, const Accumulators &accumulators,
                const Point &own, const Value &first, Results &results) const {
    const Program &program = space.kernel.program;
    const Size &extent = space.dimensions[Reduced].extent;
    std::vector<Point> points(batch, own);
    for (unsigned number = 0; number < batch; ++number) {
      Coordinate &along = points[number][Reduced];
      along = space.inTile(Reduced,
                           first + reducedLane() * (run.count / keptCount()) +
                               number * stride(),
                           batch * stride());
      // The one step is taken even if the extent is 0.
      along.mayExceed |= isOneStep && extent.constant() <= 0;
    }
    std::vector<ValueId> terms;
    terms.reserve(pass.reductions.size());
    for (ValueId id : pass.reductions)
      terms.push_back(program[id].operands[0]);
    addTotals(results, batch);
    emitter.evaluate(points, run, terms, results);
    emitter.store(points, run, pass.stores, results);
    for (const auto &[id, sums] : accumulators)
      accumulate(monoidOf(id), sums, points,
                 results.at(program[id].operands[0]));
  }

  /// Adds the `terms` at `points` to this invocation's partial results. They
  /// are combined with each other first, which rounds less.
  void accumulate(const Monoid &monoid, const std::vector<Pointer> &sums,
                  const std::vector<Point> &points,
                  const std::vector<Values> &terms) const {
    std::vector<Values> bySum(sums.size());
    for (size_t number = 0; number < points.size(); ++number) {
      for (unsigned lane = 0; lane < run.count; ++lane) {
        Value counts =
            space.contains(points[number].moved(run.dimension, lane), Reduced);
        bySum[lane % sums.size()].push_back(
            select(counts, terms[number][lane],
                   monoid.decode(monoid.identity(shader))));
      }
    }
    for (size_t lane = 0; lane < sums.size(); ++lane) {
      Value step = monoid.encodeAll(bySum[lane]);
      sums[lane].store(monoid.combine(sums[lane].load(), step));
    }
  }

  Values combineInTree(const Monoid &monoid, Values lanes) const {
    if (reducedLanes == 1)
      return lanes;
    Kind kind = lanes.front().kind();
    auto slot = [&](const Value &invocation, unsigned lane) {
      return (invocation + lane * shader.invocations()) * wordsOf(kind);
    };
    const Value &own = shader.invocation();
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      shared->writeScalar(slot(own, lane), lanes[lane]);
    shader.barrier();
    for (unsigned half = reducedLanes / 2; half > 0; half /= 2) {
      shader.when(reducedLane() < half, [&] {
        for (unsigned lane = 0; lane < lanes.size(); ++lane) {
          Value mine = shared->readScalar(slot(own, lane), kind);
          Value other =
              shared->readScalar(slot(own + half * keptLanes, lane), kind);
          shared->writeScalar(slot(own, lane), monoid.combine(mine, other));
        }
      });
      shader.barrier();
    }
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] = shared->readScalar(slot(own % keptLanes, lane), kind);
    shader.barrier();
    return lanes;
  }

  Shader &shader;
  IndexMap leader;
  Space space;
  Emitter emitter;
  Passes plan;
  Run run;
  /// The runs of an invocation in one step.
  unsigned batch = 1;
  bool isOneStep = false;
  /// If so, what the passes have computed so far.
  Results inRegisters;
  /// The invocations of a workgroup, along each dimension.
  unsigned keptLanes = 1;
  unsigned reducedLanes = 1;
  std::optional<SharedWords> shared;
  /// For each reduction, its first word in a part's scratch memory.
  std::map<ValueId, unsigned> savedAt;
  /// For each finished reduction, keptCount() values.
  std::map<ValueId, Values> totals;
};

} // namespace

Generators reduceGenerators(const Kernel &kernel) {
  Size extent = extentOf(kernel, reducedLoops(kernel));
  Generators generators;
  auto add = [&](unsigned invocations, std::optional<int64_t> bound) {
    generators.emplace_back([=, &kernel](Shader &shader) {
      if (bound)
        shader.assumeAtMost(extent, *bound);
      ReduceShader(kernel, shader, invocations, bound).generate();
      if (bound && !extent.isConstant())
        shader.variant.name += "_upto" + std::to_string(*bound);
    });
  };
  constexpr int64_t shortRow = int64_t(portableInvocations) * runsInFlight;
  std::optional<int64_t> bound;
  if (extent.isConstant())
    bound = extent.constant();
  else if (planPasses(kernel).passes.size() > 1)
    for (int64_t inRegisters : {shortRow, 4 * shortRow})
      add(mostInvocations, inRegisters);
  // A few long rows spread more evenly over small workgroups.
  bool isFewAndLong =
      typical(extent) > 32 * shortRow &&
      typical(extentOf(kernel, keptLoops(kernel))) * mostInvocations <
          invocationsWanted;
  if (typical(extent) > shortRow && !isFewAndLong)
    add(mostInvocations, bound);
  add(portableInvocations, bound);
  return generators;
}

} // namespace postfuse::shader
