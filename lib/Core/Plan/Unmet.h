#ifndef POSTFUSE_CORE_PLAN_UNMET_H
#define POSTFUSE_CORE_PLAN_UNMET_H

#include "Core/Plan/Symbols.h"

namespace postfuse {

/// Says why a call does not meet `requirement`, in terms of its `arguments`,
/// whose extents are empty where they are not known yet. It blames one that
/// varies rather than one that was bound.
std::string describeUnmet(const Requirement &requirement, const Plan &plan,
                          std::span<const Extents> arguments,
                          const Observations &observed,
                          std::span<const int64_t> symbols);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_UNMET_H
