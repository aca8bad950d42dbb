#include "ToSPIRV/Absorb/Producers.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Groups.h"

#include <algorithm>

namespace postfuse::shader {

std::optional<std::vector<Walk>>
walksOf(const Kernel &kernel, std::vector<Loops> &loops, const IndexMap &map) {
  if (map.base != 0 || !map.guards.empty())
    return std::nullopt;
  std::vector<Walk> walks;
  for (Loops &group : loops) {
    std::vector<Walk::Axis> &axes = walks.emplace_back().axes;
    if (std::ranges::any_of(group, [&](auto loop) { return map.uses(loop); }))
      group = inMemoryOrder(kernel, group, map);
    for (unsigned loop : group) {
      const Size &extent = kernel.loops[loop];
      if (extent == 1)
        continue;
      Size stride = 0;
      for (const Digit &digit : map.digits) {
        if (digit.field.axis != loop)
          continue;
        if (digit.field != Field{loop, 1, extent} || !digit.table.empty())
          return std::nullopt;
        stride = stride + digit.stride;
      }
      if (!axes.empty() && axes.back().stride * axes.back().extent == stride)
        axes.back().extent = axes.back().extent * extent;
      else
        axes.push_back({stride, extent});
    }
  }
  return walks;
}

Producers::Producers(const Plan &plan) : plan(plan), uses(plan.buffers.size()) {
  for (const Step &step : plan.steps) {
    forEachRead(step.kernel, [&](auto &read) { ++uses[read.buffer]; });
    forEachWrittenBuffer(step.kernel, [&](auto buffer) { ++uses[buffer]; });
  }
  for (const StepGroup &group : plan.groups)
    for (unsigned buffer : buffersOf(group))
      ++uses[buffer];
}

std::optional<unsigned> Producers::find(unsigned buffer, Kernel::Kind kind,
                                        unsigned reader, unsigned last,
                                        unsigned reads) const {
  if (buffer == Access::noBuffer || uses[buffer] != reads + 1 ||
      plan.buffers[buffer].role != Buffer::Role::Temporary ||
      plan.buffers[buffer].constant)
    return std::nullopt;
  for (unsigned step = reader; step-- > 0;) {
    const Kernel &kernel = plan.steps[step].kernel;
    if (buffersWrittenBy(kernel) == std::vector{buffer})
      return kernel.kind() == kind && kernel.cleared.empty() &&
                     canWait(step, last)
                 ? std::optional(step)
                 : std::nullopt;
  }
  return std::nullopt;
}

/// A view may lie in any buffer, as far as this is concerned.
bool Producers::mayOverlap(unsigned one, unsigned other) const {
  auto isView = [&](unsigned buffer) {
    return plan.buffers[buffer].role == Buffer::Role::View;
  };
  return one == other || isView(one) || isView(other);
}

bool Producers::canWait(unsigned step, unsigned last) const {
  auto isBetween = [&](unsigned edge) { return step < edge && edge <= last; };
  for (const StepGroup &group : plan.groups)
    if (isBetween(group.begin) || isBetween(group.end))
      return false;
  for (const Access *read : readsOf(plan.steps[step].kernel))
    for (unsigned later = step + 1; later <= last; ++later)
      for (unsigned written : buffersWrittenBy(plan.steps[later].kernel))
        if (mayOverlap(read->buffer, written))
          return false;
  return true;
}

void moveBefore(Plan &plan, unsigned step, unsigned target) {
  auto first = plan.steps.begin();
  std::rotate(first + step, first + step + 1, first + target);
}

} // namespace postfuse::shader
