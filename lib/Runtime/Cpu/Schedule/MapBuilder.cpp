#include "Runtime/Cpu/Schedule/MapBuilder.h"

#include "Core/Index/Canonical.h"
#include "Core/Plan/Accesses.h"

#include <algorithm>
#include <utility>

namespace postfuse::cpu {

std::vector<ValueId>
copyProgram(const Program &program,
            const std::function<Scalar(const Instruction &)> &copy) {
  std::vector<ValueId> copies;
  copies.reserve(program.size());
  for (Instruction instruction : program) {
    for (ValueId &input : instruction.inputs())
      input = copies[input];
    copies.push_back(copy(instruction).id);
  }
  return copies;
}

void setProgram(Kernel &kernel, const ProgramBuilder &builder,
                std::span<const ValueId> copies) {
  std::vector<ValueId> stored;
  stored.reserve(kernel.stores.size());
  for (const Store &store : kernel.stores)
    stored.push_back(copies.empty() ? store.value : copies[store.value]);
  kernel.program = builder.extract(stored);
  for (size_t store = 0; store < stored.size(); ++store)
    kernel.stores[store].value = stored[store];
}

Scalar MapBuilder::load(Instruction instruction,
                        const std::optional<Access> &access) {
  if (!access)
    return builder.constant(instruction.type, 0);
  if (access->buffer == Access::noBuffer && !access->indirection &&
      access->map == IndexMap{access->map.base})
    return builder.constant(instruction.type, access->map.base.constant());
  const auto known = std::ranges::find(map.loads, *access);
  instruction.immediate = known - map.loads.begin();
  if (known == map.loads.end())
    map.loads.push_back(*access);
  return builder.append(instruction);
}

Kernel MapBuilder::finish() && {
  setProgram(map, builder);
  const std::vector<Access> all = std::exchange(map.loads, {});
  for (Instruction &instruction : map.program)
    if (isLoad(instruction.primitive))
      map.loads.push_back(
          all[std::exchange(instruction.immediate, map.loads.size())]);
  forEachAccess(map, [&](Access &access) {
    access.map = canonical(std::move(access.map), map.loops);
  });
  return std::move(map);
}

} // namespace postfuse::cpu
