// In each pass over the reduced dimension (see Core/ReducePasses.h), each
// invocation gathers a partial result, and the workgroup then combines those.
//
// If the reduced dimension is contiguous, a workgroup takes one row and
// combines by subgroups. If not, it takes a strip of columns and combines in a
// tree.

#include "Core/Plan/ReducePasses.h"
#include "ToSPIRV/Emitter/EmitPrimitive.h"
#include "ToSPIRV/Emitter/Emitter.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/Generators.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

enum : unsigned { Kept, Reduced };

constexpr unsigned mostInvocations = 1024;
/// A smaller workgroup leaves part of a subgroup idle.
constexpr unsigned fewestInvocations = 32;
/// The runs that an invocation loads before it waits for the first.
constexpr unsigned runsInFlight = 4;

/// The arithmetic of one reduction. Subgroup operations may drop a NaN and
/// ignore the sign of zero, so float minima and maxima are taken of integer
/// keys that have the order of the floats, with NaN at the winning end.
class Monoid {
public:
  explicit Monoid(const Instruction &reduction)
      : primitive(reduction.primitive), type(kindOf(reduction.type)),
        isExtremum(primitive == Primitive::ReduceMin ||
                   primitive == Primitive::ReduceMax),
        usesKeys(isExtremum && type == Kind::F32) {}

  Value identity(Builder &builder) const {
    if (!isExtremum)
      return builder.number(type, primitive == Primitive::ReduceMul);
    if (!usesKeys)
      return builder.constant(type, ~winningInteger());
    float infinity = std::numeric_limits<float>::infinity();
    return encode(
        builder.f32(primitive == Primitive::ReduceMin ? infinity : -infinity));
  }

  Value encode(const Value &value) const {
    if (!usesKeys)
      return value;
    return select(equal(value, value), mirror(bitcast(value, Kind::I32)),
                  winningInteger());
  }

  Value decode(const Value &value) const {
    return usesKeys ? bitcast(mirror(value), Kind::F32) : value;
  }

  Value combine(const Value &left, const Value &right) const {
    constexpr std::array pairwise = {Primitive::Add, Primitive::Mul,
                                     Primitive::MinSigned,
                                     Primitive::MaxSigned};
    return emitPrimitive(pairwise[position()], left.kind(), {left, right});
  }

  Value combineSubgroup(const Value &value) const {
    constexpr std::array onIntegers = {"IAdd", "IMul", "SMin", "SMax"};
    constexpr std::array onFloats = {"FAdd", "FMul"};
    return value.builder->reduceSubgroup(value.kind() == Kind::F32
                                             ? onFloats[position()]
                                             : onIntegers[position()],
                                         value);
  }

private:
  /// Its place among the four reductions, in the order of Primitive.
  size_t position() const {
    return size_t(primitive) - size_t(Primitive::ReduceAdd);
  }

  int64_t winningInteger() const {
    int64_t largest = type == Kind::I64 ? std::numeric_limits<int64_t>::max()
                                        : std::numeric_limits<int32_t>::max();
    return primitive == Primitive::ReduceMax ? largest : ~largest;
  }

  /// Reverses the order of the negative numbers.
  static Value mirror(const Value &bits) {
    return bits ^ shiftRightSigned(bits, wordBits - 1) >> 1;
  }

  Primitive primitive;
  Kind type;
  bool isExtremum;
  bool usesKeys;
};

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

/// The order in memory that the kernel follows: that of its largest access.
IndexMap leadingMap(const Kernel &kernel) {
  auto found = std::ranges::max_element(
      kernel.loads, {}, [&](auto &load) { return trafficOf(kernel, load); });
  return found == kernel.loads.end() ? IndexMap() : found->map;
}

class ReduceShader {
public:
  ReduceShader(const Kernel &kernel, Shader &shader, unsigned invocationLimit)
      : shader(shader), leader(leadingMap(kernel)),
        space(shader, kernel,
              {inMemoryOrder(kernel, keptLoops(kernel), leader),
               inMemoryOrder(kernel, reducedLoops(kernel), leader)}),
        emitter(space) {
    int64_t kept = typical(space.dimensions[Kept].extent);
    int64_t reduced = typical(space.dimensions[Reduced].extent);
    bool isContiguous =
        innermostLoop(kernel, leader) == space.dimensions[Reduced].loops[0];
    if (reduced >= fewestInvocations && (isContiguous || kept == 1))
      scheduleRows(reduced, invocationLimit);
    else
      scheduleColumns(kept, reduced, invocationLimit);
  }

  void generate() {
    Passes plan = planPasses(space.kernel);
    unsigned words = 1;
    for (const Pass &pass : plan.passes)
      for (ValueId id : pass.reductions)
        words = std::max(words, wordsOf(kindOf(space.kernel.program[id].type)));
    unsigned invocations = keptLanes * reducedLanes;
    scratch.emplace(shader, invocations * keptCount() * words);

    space.launch(invocations, {{Kept, keptLanes * keptCount()}},
                 [&](const Point &corner) {
                   Point own = corner.moved(Kept, shader.invocation() %
                                                      keptLanes * keptCount());
                   for (const Pass &pass : plan.passes)
                     walk(pass, own);
                   shader.when(equal(reducedLane(), 0), [&] {
                     Results results = reducedSoFar(1);
                     emitter.store({&own, 1}, {Kept, keptCount()},
                                   plan.finalStores, results);
                   });
                 });
  }

private:
  void scheduleRows(int64_t reduced, unsigned invocationLimit) {
    run = emitter.chooseRun(Reduced);
    reducedLanes = powerOfTwoFor(reduced / run.count / runsInFlight,
                                 fewestInvocations, invocationLimit);
    shader.variant.name = variantName("reduce_rows", {reducedLanes});
  }

  void scheduleColumns(int64_t kept, int64_t reduced,
                       unsigned invocationLimit) {
    // Half of what an H100 holds at once, which saturates its memory.
    constexpr int64_t invocationsWanted = 1 << 17;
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

  bool takesRows() const { return run.dimension == Reduced; }
  /// The results of a reduction that one invocation gathers.
  unsigned keptCount() const { return takesRows() ? 1 : run.count; }
  Value reducedLane() const { return shader.invocation() / keptLanes; }

  /// The finished reductions, spread over the lanes of `runs` runs.
  Results reducedSoFar(size_t runs) const {
    Results results;
    for (auto [id, lanes] : totals) {
      lanes.resize(run.count, Value(lanes.front()));
      results[id].assign(runs, lanes);
    }
    return results;
  }

  void walk(const Pass &pass, const Point &own) {
    const Program &program = space.kernel.program;
    std::vector<ValueId> terms;
    std::map<ValueId, std::vector<Pointer>> partials;
    for (ValueId id : pass.reductions) {
      terms.push_back(program[id].operands[0]);
      for (unsigned lane = 0; lane < keptCount(); ++lane)
        partials[id].push_back(
            shader.variable(shader.hide(Monoid(program[id]).identity(shader))));
    }

    const Size &extent = space.dimensions[Reduced].extent;
    unsigned perLane = run.count / keptCount();
    int64_t stride = reducedLanes * perLane;
    unsigned batch =
        powerOfTwoFor(ceilDiv(typical(extent), stride), 1,
                      emitter.chooseBatch(run, run.count * runsInFlight));
    auto step = [&](const Value &first) {
      std::vector<Point> points(batch, own);
      for (unsigned number = 0; number < batch; ++number)
        points[number][Reduced] = space.inTile(
            Reduced, first + reducedLane() * perLane + number * stride,
            batch * stride);
      Results results = reducedSoFar(batch);
      emitter.evaluate(points, run, terms, results);
      emitter.store(points, run, pass.stores, results);
      for (const auto &[id, sums] : partials)
        gather(Monoid(program[id]), sums, points,
               results.at(program[id].operands[0]));
    };
    shader.loop(shader.index(0), shader.index(extent), batch * stride, step);

    for (const auto &[id, sums] : partials) {
      Monoid monoid(program[id]);
      Values lanes = loadAll(sums);
      lanes = takesRows() ? Values{combineRow(monoid, lanes.front())}
                          : combineColumns(monoid, lanes);
      for (const Value &lane : lanes)
        totals[id].push_back(monoid.decode(lane));
    }
  }

  /// Adds the `terms` at `points` to this invocation's partial results.
  void gather(const Monoid &monoid, const std::vector<Pointer> &sums,
              const std::vector<Point> &points,
              const std::vector<Values> &terms) const {
    for (size_t number = 0; number < points.size(); ++number) {
      for (unsigned lane = 0; lane < run.count; ++lane) {
        Value counts =
            space.contains(points[number].moved(run.dimension, lane), Reduced);
        const Pointer &sum = sums[lane % keptCount()];
        sum.store(monoid.combine(
            sum.load(), select(counts, monoid.encode(terms[number][lane]),
                               monoid.identity(shader))));
      }
    }
  }

  Value combineRow(const Monoid &monoid, const Value &partial) const {
    Kind kind = partial.kind();
    Value ofSubgroup = monoid.combineSubgroup(partial);
    shader.when(equal(shader.builtIn("SubgroupLocalInvocationId"), 0), [&] {
      scratch->writeScalar(shader.builtIn("SubgroupId") * wordsOf(kind),
                           ofSubgroup);
    });
    shader.barrier();
    Pointer total = shader.variable(monoid.identity(shader));
    shader.loop(shader.i32(0), shader.builtIn("NumSubgroups"), 1,
                [&](const Value &subgroup) {
                  Value part =
                      scratch->readScalar(subgroup * wordsOf(kind), kind);
                  total.store(monoid.combine(total.load(), part));
                });
    shader.barrier();
    return total.load();
  }

  Values combineColumns(const Monoid &monoid, Values lanes) const {
    if (reducedLanes == 1)
      return lanes;
    Kind kind = lanes.front().kind();
    auto slot = [&](const Value &invocation, unsigned lane) {
      return (invocation + lane * shader.invocations()) * wordsOf(kind);
    };
    const Value &own = shader.invocation();
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      scratch->writeScalar(slot(own, lane), lanes[lane]);
    shader.barrier();
    for (unsigned half = reducedLanes / 2; half > 0; half /= 2) {
      shader.when(reducedLane() < half, [&] {
        for (unsigned lane = 0; lane < lanes.size(); ++lane) {
          Value mine = scratch->readScalar(slot(own, lane), kind);
          Value other =
              scratch->readScalar(slot(own + half * keptLanes, lane), kind);
          scratch->writeScalar(slot(own, lane), monoid.combine(mine, other));
        }
      });
      shader.barrier();
    }
    for (unsigned lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] = scratch->readScalar(slot(own % keptLanes, lane), kind);
    shader.barrier();
    return lanes;
  }

  Shader &shader;
  IndexMap leader;
  Space space;
  Emitter emitter;
  Run run;
  /// The invocations of a workgroup, along each dimension.
  unsigned keptLanes = 1;
  unsigned reducedLanes = 1;
  std::optional<SharedWords> scratch;
  /// For each finished reduction, keptCount() values.
  std::map<ValueId, Values> totals;
};

} // namespace

Generators reduceGenerators(const Kernel &kernel) {
  auto limitedTo = [&kernel](unsigned invocations) {
    return [&kernel, invocations](Shader &shader) {
      ReduceShader(kernel, shader, invocations).generate();
    };
  };
  int64_t reduced = typical(extentOf(kernel, reducedLoops(kernel)));
  if (reduced <= portableInvocations * runsInFlight)
    return {limitedTo(portableInvocations)};
  return {limitedTo(mostInvocations), limitedTo(portableInvocations)};
}

} // namespace postfuse::shader
