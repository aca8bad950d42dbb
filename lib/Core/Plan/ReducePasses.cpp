#include "Core/Plan/ReducePasses.h"

#include <algorithm>

namespace postfuse {

std::vector<int> findPasses(const Program &program) {
  std::vector<int> passes;
  for (const Instruction &instruction : program) {
    int pass = 0;
    for (ValueId input : instruction.inputs())
      pass = std::max(pass, passes[input]);
    passes.push_back(pass + isReduction(instruction.primitive));
  }
  return passes;
}

bool usesReducedLoops(const Kernel &kernel, const Access &access) {
  for (size_t axis = kernel.loops.size() - kernel.reducedAxes;
       axis < kernel.loops.size(); ++axis)
    if (access.map.uses(axis))
      return true;
  return false;
}

std::vector<bool> findVaryingValues(const Kernel &kernel) {
  std::vector<bool> varying;
  for (const Instruction &instruction : kernel.program) {
    bool varies = isLoad(instruction.primitive) &&
                  usesReducedLoops(kernel, kernel.loads[instruction.immediate]);
    for (ValueId input : instruction.inputs())
      varies = varies || varying[input];
    varying.push_back(varies && !isReduction(instruction.primitive));
  }
  return varying;
}

} // namespace postfuse
