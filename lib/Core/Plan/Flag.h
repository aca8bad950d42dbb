// A kernel cannot stop a call. Where a check fails, it raises a flag and goes
// on, which is safe because every index is clamped. The runtime lowers all
// flags before the first step, and looks at them after the last.

#ifndef POSTFUSE_CORE_PLAN_FLAG_H
#define POSTFUSE_CORE_PLAN_FLAG_H

#include "Core/Scalar/ProgramBuilder.h"

#include <string>

namespace postfuse {

/// The contents of a flag's buffer. A store of 0 leaves it as it is, and of all
/// other values it keeps one: on a CPU the greatest without a sign, so that the
/// threads have no say.
struct Flag {
  uint64_t value = 0;
  /// A GPU has no atomic operation on 64 bits, so the first invocation to set
  /// this word writes the value.
  uint32_t claim = 0;
};

inline constexpr int64_t flagElements = sizeof(Flag) / sizeof(int64_t);

/// What it means that a flag is raised.
struct Check {
  unsigned flag = 0;
  /// The type of the elements that are checked.
  ElementType type = ElementType::Bool;
  std::string message;
};

/// What to store to a flag for an element of `type`, given as a load gives it:
/// 0 if the I1 `holds` is true, and otherwise a value that is not 0.
Scalar encodeForFlag(Scalar holds, Scalar element, ElementType type);

/// The message of `check`, and the element that `raised` tells of.
std::string describeFailure(const Check &check, const Flag &raised);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_FLAG_H
