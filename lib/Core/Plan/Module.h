#ifndef POSTFUSE_CORE_PLAN_MODULE_H
#define POSTFUSE_CORE_PLAN_MODULE_H

#include "Core/Plan/DeviceVariant.h"
#include "Core/Plan/Plan.h"

namespace postfuse {

/// A fusion or a rewrite that the compiler made or declined.
struct Remark {
  bool made = true;
  /// The rewrite, such as `shift-to-linear`.
  std::string name;
  std::string location;
  std::string reason;
  bool operator==(const Remark &) const = default;
};

/// All that the compiler hands to the runtime, and that a `.pfm` file holds.
struct Module {
  Plan plan;
  std::vector<Remark> remarks;
  /// The variants of each step, or nothing if it was compiled for the CPU only.
  std::vector<std::vector<DeviceVariant>> deviceCode;
  /// What the source calls them. One that is empty or missing has no name.
  std::vector<std::string> argumentNames;
  std::vector<std::string> resultNames;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_MODULE_H
