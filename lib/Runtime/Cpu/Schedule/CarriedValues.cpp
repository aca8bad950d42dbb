#include "Runtime/Cpu/Schedule/CarriedValues.h"

#include "Core/Plan/ReducePasses.h"

#include <algorithm>

namespace postfuse::cpu {

/// What a store and a load are worth, in instructions.
constexpr int carryCost = 5;

std::vector<ValueId> findCarriedValues(const Kernel &kernel) {
  const Program &program = kernel.program;
  const std::vector<int> passOf = findPasses(program);
  std::vector<bool> isUsedLater(program.size());
  for (ValueId id = 0; id < program.size(); ++id)
    for (const ValueId input : program[id].inputs())
      if (!isReduction(program[id].primitive) && passOf[input] < passOf[id])
        isUsedLater[input] = true;

  // The instructions that it takes to get a value again, for each element.
  std::vector<int> costs(program.size());
  std::vector<ValueId> carried;
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto [primitive, type, operands, immediate] = program[id];
    int cost = 0;
    for (const ValueId input : program[id].inputs())
      cost += costs[input];
    if (primitive == Primitive::Load)
      cost = usesReducedLoops(kernel, kernel.loads[immediate]);
    else if (primitive == Primitive::Gather)
      cost = cost != 0 || usesReducedLoops(kernel, kernel.loads[immediate])
                 ? carryCost
                 : 0;
    else if (isReduction(primitive))
      cost = 0;
    else if (cost != 0)
      cost = std::min(cost + 1, carryCost);
    if (cost == carryCost && isUsedLater[id] && type != ScalarType::I1) {
      carried.push_back(id);
      cost = 1;
    }
    costs[id] = cost;
  }
  return carried;
}

} // namespace postfuse::cpu
