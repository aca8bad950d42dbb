#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_MAPBUILDER_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_MAPBUILDER_H

#include "Core/Plan/Kernel.h"
#include "Core/Scalar/ProgramBuilder.h"

#include <functional>

namespace postfuse::cpu {

/// Builds `program` again, and gives the new value for each of its own. `copy`
/// gets each instruction with the new values as its operands.
std::vector<ValueId>
copyProgram(const Program &program,
            const std::function<Scalar(const Instruction &)> &copy);

/// Gives `kernel` what its stores need of the program in `builder`. `copies`
/// has the new value for each of the old program's, and is empty if the stores
/// have their new ones already.
void setProgram(Kernel &kernel, const ProgramBuilder &builder,
                std::span<const ValueId> copies = {});

/// Puts a map together from the pieces of another kernel.
class MapBuilder {
public:
  explicit MapBuilder(Shape loops) { map.loops = std::move(loops); }

  /// Appends a Load or a Gather of `access`, whose operands are values of this
  /// builder. It is 0 if there is no access. Equal accesses are loaded once.
  Scalar load(Instruction instruction, const std::optional<Access> &access);
  void store(Access access, Scalar value) {
    map.stores.push_back({std::move(access), value.id});
  }
  /// The map has just the loads that its stores need.
  Kernel finish() &&;

  ProgramBuilder builder;

private:
  Kernel map;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_MAPBUILDER_H
