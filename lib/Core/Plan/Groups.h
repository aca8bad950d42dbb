// How the groups of a plan lie among its steps, and what they use.

#ifndef POSTFUSE_CORE_PLAN_GROUPS_H
#define POSTFUSE_CORE_PLAN_GROUPS_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// The buffers whose memory `group` needs for itself: its condition, what it
/// carries, and what its views lie in.
std::vector<unsigned> buffersOf(const StepGroup &group);

/// Calls `visit` with the number of each step of `plan`, in order, `enter` with
/// each group before its first step, and `leave` with it after its last.
void walkSteps(const Plan &plan, auto enter, auto visit, auto leave) {
  std::vector<const StepGroup *> open;
  auto next = plan.groups.begin();
  for (unsigned step = 0; step < plan.steps.size(); ++step) {
    for (; next != plan.groups.end() && next->begin == step; ++next)
      enter(*open.emplace_back(&*next));
    visit(step);
    for (; !open.empty() && open.back()->end == step + 1; open.pop_back())
      leave(*open.back());
  }
}

/// Puts the steps of `plan` that run once first, and `added` after them.
void addStepsRunOnce(Plan &plan, std::vector<Step> added);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_GROUPS_H
