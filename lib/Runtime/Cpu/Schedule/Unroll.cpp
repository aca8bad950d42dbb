#include "Runtime/Cpu/Schedule/Unroll.h"

#include "Core/Plan/ReducePasses.h"
#include "Core/Scalar/ProgramBuilder.h"
#include "Core/Scalar/Reductions.h"

#include <algorithm>

namespace postfuse::cpu {

namespace {

class Unroller {
public:
  Unroller(const Kernel &kernel, const Loop &reduced)
      : kernel(kernel), reduced(reduced),
        keptAxes(kernel.loops.size() - kernel.reducedAxes),
        varies(findVaryingValues(kernel)),
        copies(kernel.program.size() * reduced.extent) {}

  Kernel run() {
    map.loops.assign(kernel.loops.begin(), kernel.loops.begin() + keptAxes);
    // Reductions come first and in order, so that each term is used up as soon
    // as it is computed.
    for (ValueId id = 0; id < kernel.program.size(); ++id)
      if (isReduction(kernel.program[id].primitive))
        valueOf(id, 0);

    std::vector<ValueId> stored;
    for (size_t i = 0; i < kernel.stores.size(); ++i) {
      const auto &[access, value] = kernel.stores[i];
      const int64_t terms =
          usesReducedLoops(kernel, access) ? reduced.extent : 1;
      for (int64_t term = 0; term < terms; ++term)
        if (auto fixed = fix(access, kernel.loads.size() + i, term)) {
          map.stores.push_back({std::move(*fixed)});
          stored.push_back(valueOf(value, term).id);
        }
    }
    map.program = builder.extract(stored);
    for (size_t i = 0; i < stored.size(); ++i)
      map.stores[i].value = stored[i];
    return std::move(map);
  }

private:
  /// Access number `index` at one term; nothing if a guard fails there.
  std::optional<Access> fix(Access access, size_t index, int64_t term) const {
    const int64_t offset = reduced.terms[index].at(term);
    if (offset == outside)
      return std::nullopt;
    const auto isReduced = [&](const auto &part) {
      return part.field.axis >= keptAxes;
    };
    std::erase_if(access.map.digits, isReduced);
    std::erase_if(access.map.guards, isReduced);
    access.map.base = access.map.base + offset;
    return access;
  }

  Scalar valueOf(ValueId id, int64_t term) {
    if (!varies[id])
      term = 0;
    std::optional<Scalar> &copy = copies[id * reduced.extent + term];
    if (!copy)
      copy = compute(kernel.program[id], term);
    return *copy;
  }

  Scalar compute(Instruction instruction, int64_t term) {
    const ScalarType type = instruction.type;
    if (isReduction(instruction.primitive)) {
      Scalar total =
          builder.constant(type, identityOf(instruction.primitive, type));
      for (int64_t each = 0; each < reduced.extent; ++each)
        total = builder.apply(combinerOf(instruction.primitive, type), type,
                              {total, valueOf(instruction.operands[0], each)});
      return total;
    }
    for (ValueId &input : instruction.inputs())
      input = valueOf(input, term).id;
    if (!isLoad(instruction.primitive))
      return builder.append(instruction);

    const std::optional<Access> load =
        fix(kernel.loads[instruction.immediate], instruction.immediate, term);
    if (!load)
      return builder.constant(type, 0);
    if (load->buffer == Access::noBuffer && !load->indirection &&
        load->map == IndexMap{load->map.base})
      return builder.constant(type, load->map.base.constant());
    instruction.immediate = map.loads.size();
    map.loads.push_back(*load);
    return builder.append(instruction);
  }

  const Kernel &kernel;
  const Loop &reduced;
  unsigned keptAxes;
  std::vector<bool> varies;
  /// By value, and then by term.
  std::vector<std::optional<Scalar>> copies;
  ProgramBuilder builder;
  Kernel map;
};

} // namespace

bool isWorthUnrolling(const Kernel &kernel, const TileSchedule &schedule) {
  // A window of 7x7 fits, and the code of a tile stays in the instruction
  // cache.
  constexpr int64_t mostTerms = 64, mostInstructions = 1024;
  // Each count of terms needs code of its own, which takes about as long to
  // generate as this many elements take to reduce.
  constexpr double leastElements = 1 << 14;
  const auto &[outer, terms, columns] = schedule.grid;
  const auto isFlag = [](const Store &store) { return store.access.isFlag; };
  if (schedule.reducesColumns || terms.extent == 0 ||
      terms.extent > mostTerms || std::ranges::any_of(kernel.stores, isFlag))
    return false;
  const int64_t instructions =
      std::ranges::count(findVaryingValues(kernel), true) * (terms.extent - 1) +
      std::ssize(kernel.program);
  return instructions <= mostInstructions &&
         double(outer.extent) * terms.extent * columns.extent >= leastElements;
}

Kernel unrollReduction(const Kernel &kernel, const Loop &reduced) {
  return Unroller(kernel, reduced).run();
}

} // namespace postfuse::cpu
