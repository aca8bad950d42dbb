#include "Core/Plan/Groups.h"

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

} // namespace postfuse
