#include "Runtime/Cpu/Schedule/Unroll.h"

#include "Core/Plan/ReducePasses.h"
#include "Core/Scalar/Reductions.h"
#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/MapBuilder.h"

#include <algorithm>
#include <map>

namespace postfuse::cpu {

namespace {

/// A loop over more terms runs as fast, unless they are a window.
constexpr int64_t mostTerms = 64, mostWindowTerms = 512;
/// Four totals hide the latency of a multiply-add. Seven, with the elements
/// that wait for them, leave registers for two vectors in lockstep.
constexpr int64_t smallJam = 4, largeJam = 7;
/// The code of a tile stays in the instruction cache.
constexpr int64_t mostInstructions = 2048;

/// Each index of the map computes `factor` consecutive indices of loop `axis`,
/// which it covers `count` times from `first` on.
struct Jam {
  unsigned axis = 0;
  int64_t first = 0, count = 0, factor = 1;
};

class Unroller {
public:
  Unroller(const Kernel &kernel, const Loop &reduced, std::optional<Jam> jam)
      : kernel(kernel), reduced(reduced), jam(jam),
        factor(jam ? jam->factor : 1),
        keptAxes(kernel.loops.size() - kernel.reducedAxes),
        varies(findVaryingValues(kernel)),
        copies(kernel.program.size() * reduced.extent * factor),
        map(loopsOfMap()) {}

  Kernel run() && {
    // Reductions come first and in order, so that each term is used up as soon
    // as it is computed.
    for (ValueId id = 0; id < kernel.program.size(); ++id)
      if (isReduction(kernel.program[id].primitive))
        reduce(id);
    for (size_t i = 0; i < kernel.stores.size(); ++i) {
      const auto &[access, value] = kernel.stores[i];
      const int64_t terms =
          usesReducedLoops(kernel, access) ? reduced.extent : 1;
      for (int64_t result = 0; result < factor; ++result)
        for (int64_t term = 0; term < terms; ++term)
          if (auto fixed = fix(access, kernel.loads.size() + i, term, result))
            map.store(std::move(*fixed), valueOf(value, term, result));
    }
    return std::move(map).finish();
  }

private:
  Shape loopsOfMap() const {
    Shape loops(kernel.loops.begin(), kernel.loops.begin() + keptAxes);
    if (jam)
      loops[jam->axis] = jam->count;
    return loops;
  }

  /// Access number `index` at one term of one result; nothing if a guard fails.
  std::optional<Access> fix(Access access, size_t index, int64_t term,
                            int64_t result) const {
    const int64_t offset = reduced.terms[index].at(term);
    if (offset == outside)
      return std::nullopt;
    const auto isReduced = [&](const auto &part) {
      return part.field.axis >= keptAxes;
    };
    std::erase_if(access.map.digits, isReduced);
    std::erase_if(access.map.guards, isReduced);
    access.map.base = access.map.base + offset;
    for (Digit &digit : access.map.digits)
      if (jam && digit.field.axis == jam->axis) {
        access.map.base =
            access.map.base + digit.stride * (jam->first + result);
        digit.stride = digit.stride * factor;
      }
    return access;
  }

  std::optional<Scalar> &copyOf(ValueId id, int64_t term, int64_t result) {
    return copies[(id * reduced.extent + term) * factor + result];
  }

  /// The results take each term in turn, which is when they share its loads.
  void reduce(ValueId id) {
    const Instruction &reduction = kernel.program[id];
    for (int64_t result = 0; result < factor; ++result)
      copyOf(id, 0, result) = map.builder.constant(
          reduction.type, identityOf(reduction.primitive, reduction.type));
    for (int64_t term = 0; term < reduced.extent; ++term)
      for (int64_t result = 0; result < factor; ++result) {
        std::optional<Scalar> &total = copyOf(id, 0, result);
        total = addTerm(reduction, *total,
                        valueOf(reduction.operands[0], term, result));
      }
  }

  Scalar valueOf(ValueId id, int64_t term, int64_t result) {
    if (!varies[id])
      term = 0;
    std::optional<Scalar> &copy = copyOf(id, term, result);
    if (copy)
      return *copy;
    Instruction instruction = kernel.program[id];
    for (ValueId &input : instruction.inputs())
      input = valueOf(input, term, result).id;
    const uint64_t load = instruction.immediate;
    copy =
        isLoad(instruction.primitive)
            ? map.load(instruction, fix(kernel.loads[load], load, term, result))
            : map.builder.append(instruction);
    return *copy;
  }

  const Kernel &kernel;
  const Loop &reduced;
  std::optional<Jam> jam;
  int64_t factor;
  unsigned keptAxes;
  std::vector<bool> varies;
  /// By value, by term, and then by result.
  std::vector<std::optional<Scalar>> copies;
  MapBuilder map;
};

int64_t countInstructions(const Kernel &kernel, int64_t terms) {
  return std::ranges::count(findVaryingValues(kernel), true) * (terms - 1) +
         std::ssize(kernel.program);
}

/// What it takes to compute some neighbouring results together.
struct JamCost {
  double loadsPerResult = 0;
  /// For the totals, and for the elements that wait for a later term.
  int64_t registers = 0;
};

JamCost costOf(const Kernel &kernel, const Loop &reduced, const Loop &along,
               int64_t factor) {
  // The first and the last term that uses each element of each load.
  std::map<std::pair<size_t, int64_t>, std::pair<int64_t, int64_t>> uses;
  for (size_t load = 0; load < kernel.loads.size(); ++load)
    for (int64_t term = 0; term < reduced.extent; ++term)
      for (int64_t result = 0; result < factor; ++result) {
        const int64_t offset = addOffsets(reduced.terms[load].at(term),
                                          along.terms[load].at(result));
        // A load that no term changes comes after all of them.
        const int64_t when = reduced.terms[load].isConstant() ? 0 : term;
        uses.try_emplace({load, offset}, when, when).first->second.second =
            when;
      }
  std::vector<int64_t> waiting(reduced.extent);
  for (const auto &[element, terms] : uses)
    for (int64_t term = terms.first; term < terms.second; ++term)
      ++waiting[term];
  return {double(uses.size()) / factor, factor + std::ranges::max(waiting)};
}

/// The loop along which results share the most, unless the vectors run along
/// it.
std::optional<Jam> chooseJam(const Kernel &kernel, const Loop &reduced,
                             const Target &target) {
  // A result needs a register for its total, and one for what it shares.
  const int64_t registers = target.vectorRegisters - 4;
  const int64_t most = std::min<int64_t>(
      registers / 3,
      mostInstructions / countInstructions(kernel, reduced.extent));
  // The weights of a large window do not stay in registers, so more results
  // should share each of their loads.
  const int64_t wanted =
      2 * reduced.extent > target.vectorRegisters ? largeJam : smallJam;
  const std::vector<Access> accesses = loadsAndStores(kernel);
  std::optional<Jam> best;
  double fewest =
      0.8 * costOf(kernel, reduced, Loop(accesses.size()), 1).loadsPerResult;
  for (unsigned axis = kernel.loops.size() - kernel.reducedAxes; axis-- > 0;) {
    const Loop along(kernel, axis, accesses);
    const auto isPlain = [&](const Access &access) {
      const auto isOnAxis = [&](const auto &part) {
        return part.field.axis == axis;
      };
      return std::ranges::count_if(access.map.digits, isOnAxis) <= 1 &&
             std::ranges::none_of(access.map.guards, isOnAxis);
    };
    const auto isTable = [](const Access &access) {
      return std::ranges::any_of(access.map.digits, [](const Digit &digit) {
        return !digit.table.empty();
      });
    };
    if (most < 2 || along.extent < 2 || !along.isLinear() ||
        !std::ranges::all_of(accesses, isPlain) ||
        std::ranges::any_of(accesses, isTable) ||
        std::ranges::count(along.terms, 1, &Term::step) != 0)
      continue;
    // A factor that divides the loop leaves no second map for the rest.
    int64_t factor = std::min({along.extent, most, wanted});
    for (int64_t other = factor; other <= most; ++other)
      if (along.extent % other == 0 && along.extent % factor != 0)
        factor = other;
    const auto [loads, kept] = costOf(kernel, reduced, along, factor);
    if (loads < fewest && kept <= registers) {
      fewest = loads;
      best = {axis, 0, along.extent / factor, factor};
    }
  }
  return best;
}

} // namespace

Scalar addTerm(const Instruction &reduction, Scalar total, Scalar term) {
  const Primitive combiner = combinerOf(reduction.primitive, reduction.type);
  if (combiner == Primitive::FAdd && reduction.type == ScalarType::F32)
    if (const auto factors = match<2>(term, Primitive::FMul))
      return mulAdd((*factors)[0], (*factors)[1], total);
  return total.builder->apply(combiner, reduction.type, {total, term});
}

bool isWorthUnrolling(const Kernel &kernel, const TileSchedule &schedule) {
  // Each count of terms needs code of its own, which takes about as long to
  // generate as this many elements take to reduce.
  constexpr double leastElements = 1 << 14;
  constexpr int64_t leastTransposed = 6;
  const auto &[outer, terms, columns] = schedule.grid;
  const auto isFlag = [](const Store &store) { return store.access.isFlag; };
  if (!schedule.takesTermsInOrder() || terms.extent == 0 ||
      terms.extent > (terms.isLinear() ? mostTerms : mostWindowTerms) ||
      std::ranges::any_of(kernel.stores, isFlag))
    return false;
  // One transposition of a tile beats a strided load for each term.
  for (size_t load = 0; load < kernel.loads.size(); ++load)
    if (columns.terms[load].step() > 1 &&
        terms.terms[load].contiguousLength(terms.extent) >= leastTransposed)
      return false;
  return countInstructions(kernel, terms.extent) <= mostInstructions &&
         double(outer.extent) * terms.extent * columns.extent >= leastElements;
}

std::vector<Kernel> unrollReduction(const Kernel &kernel, const Loop &reduced,
                                    const Target &target) {
  const std::optional<Jam> jam = chooseJam(kernel, reduced, target);
  std::vector<Kernel> maps = {Unroller(kernel, reduced, jam).run()};
  if (!jam)
    return maps;
  const int64_t done = jam->count * jam->factor;
  if (const int64_t rest = kernel.loops[jam->axis].constant() - done)
    maps.push_back(
        Unroller(kernel, reduced, Jam{jam->axis, done, 1, rest}).run());
  return maps;
}

} // namespace postfuse::cpu
