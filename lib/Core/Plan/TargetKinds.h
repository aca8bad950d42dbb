// The back ends, as the compiler, the runtime and the tools name them.

#ifndef POSTFUSE_CORE_PLAN_TARGETKINDS_H
#define POSTFUSE_CORE_PLAN_TARGETKINDS_H

#include "Core/Support/Error.h"

#include <array>
#include <string_view>

namespace postfuse {

struct TargetKind {
  const char *name;
  /// Whether it runs a module's SPIR-V, and not the plan alone.
  bool needsDeviceCode;
};

/// Compiled programs hold positions in this list, so new ones go at the end.
inline constexpr auto targetKinds =
    std::to_array<TargetKind>({{"cpu", false}, {"vulkan", true}});

/// The position of `name` in targetKinds. Throws Error if it has none.
inline size_t targetNumber(std::string_view name) {
  std::string known;
  for (size_t number = 0; number < targetKinds.size(); ++number) {
    if (name == targetKinds[number].name)
      return number;
    (known += number ? " or " : "") += targetKinds[number].name;
  }
  fail("expected the target ", known, ", got '", name, "'");
}

inline bool needsDeviceCode(std::string_view target) {
  return targetKinds[targetNumber(target)].needsDeviceCode;
}

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_TARGETKINDS_H
