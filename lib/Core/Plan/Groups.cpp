#include "Core/Plan/Groups.h"

#include <algorithm>

namespace postfuse {

std::vector<unsigned> buffersOf(const StepGroup &group) {
  std::vector<unsigned> buffers;
  if (group.condition)
    buffers.push_back(group.condition->buffer);
  for (auto [state, next] : group.carries)
    buffers.insert(buffers.end(), {state, next});
  for (const StepGroup::View &view : group.views)
    buffers.push_back(view.whole);
  return buffers;
}

void addStepsRunOnce(Plan &plan, std::vector<Step> added) {
  // By step: how many others are put before it.
  std::vector<unsigned> shifts(plan.steps.size() + 1, added.size());
  for (size_t step = plan.steps.size(); step-- > 0;)
    shifts[step] = shifts[step + 1] + plan.steps[step].once;
  for (StepGroup &group : plan.groups) {
    group.end += shifts[group.begin];
    group.begin += shifts[group.begin];
  }
  auto others = std::ranges::stable_partition(plan.steps, &Step::once);
  plan.steps.insert(others.begin(), std::move_iterator(added.begin()),
                    std::move_iterator(added.end()));
}

} // namespace postfuse
