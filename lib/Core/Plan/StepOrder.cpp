#include "Core/Plan/StepOrder.h"

#include "Core/Plan/Groups.h"
#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"

#include <algorithm>

namespace postfuse {

StepOrder::StepOrder(const Plan &plan, std::span<const int64_t> symbols) {
  std::vector<Group *> open = {&call};
  unsigned steps = 0;
  walkSteps(
      plan,
      [&](const StepGroup &group) {
        open.push_back(
            &open.back()->inner.emplace_back(resolve(group, plan, symbols)));
        open.back()->begin = steps;
      },
      [&](unsigned step) { steps += !plan.steps[step].once; },
      [&](const StepGroup &) {
        open.back()->end = steps;
        open.pop_back();
      });
  call.end = steps;
}

StepOrder::Group StepOrder::resolve(const StepGroup &group, const Plan &plan,
                                    std::span<const int64_t> symbols) {
  auto bytesIn = [&](unsigned buffer) {
    return bytesOf(plan.buffers[buffer], symbols);
  };
  Group resolved{.count = group.count ? group.count->evaluate(symbols)
                                      : std::numeric_limits<int64_t>::max(),
                 .condition = group.condition};
  if (resolved.count <= 0)
    return resolved;
  if (group.condition && bytesIn(group.condition->buffer) == 0)
    fail("expected a condition in buffer ", group.condition->buffer,
         ", which is empty");
  for (auto [state, next] : group.carries) {
    if (bytesIn(state) != bytesIn(next))
      fail("expected the ", bytesIn(state), " bytes of buffer ", state,
           " in buffer ", next, ", which it is carried from, got ",
           bytesIn(next));
    resolved.carries.push_back({state, next, bytesIn(state)});
  }
  for (const StepGroup::View &view : group.views) {
    int64_t first = view.offset.evaluate(symbols);
    int64_t stride = view.stride.evaluate(symbols);
    // The offsets of all other iterations lie between these two.
    int64_t last = (Size(stride) * (resolved.count - 1) + first).constant();
    int64_t room = bytesIn(view.whole) - bytesIn(view.buffer);
    if (std::min(first, last) < 0 || std::max(first, last) > room)
      fail("expected a view of ", bytesIn(view.buffer), " bytes within the ",
           bytesIn(view.whole), " of buffer ", view.whole,
           ", got offsets from ", first, " to ", last);
    int64_t element = byteSize(plan.buffers[view.whole].type, 1);
    if (first % element != 0 || stride % element != 0)
      fail("expected a view to move by elements of ", element,
           " bytes, got the offset ", first, " and the stride ", stride);
    resolved.views.push_back({view.buffer, view.whole, first, stride});
  }
  return resolved;
}

} // namespace postfuse
