#include "Runtime/Execution/Flags.h"

#include "Core/Support/Error.h"

namespace postfuse::runtime {

Flags::Flags(const Plan &plan, bool once) {
  for (const Check &check : plan.checks)
    if (plan.buffers[check.flag].constant == once)
      entries.emplace_back(&check, Flag());
}

void Flags::requireLowered() const {
  for (const auto &[check, flag] : entries)
    if (flag.value != 0)
      fail(describeFailure(*check, flag));
}

} // namespace postfuse::runtime
