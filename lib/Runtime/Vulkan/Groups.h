#ifndef POSTFUSE_RUNTIME_VULKAN_GROUPS_H
#define POSTFUSE_RUNTIME_VULKAN_GROUPS_H

#include "Core/Plan/StepOrder.h"
#include "Runtime/Vulkan/Steps.h"

namespace postfuse::vulkan {

/// Records the steps of a plan that has groups, anew in each call. A loop is
/// recorded iteration by iteration, and submitted in batches. For a condition,
/// the host waits for all work so far.
class GroupRecorder {
public:
  /// `steps` has to outlive this.
  GroupRecorder(Device &device, const Steps &steps, StepOrder order);

  /// `regions` has the memory of each buffer but the views.
  void record(Commands &commands, std::vector<Region> regions);

private:
  class Target;

  Device &device;
  const Steps &steps;
  StepOrder order;
  /// Where the host reads a condition.
  Region condition;
  /// By view: its place while a step uses it, if its own is not aligned.
  std::map<unsigned, Region> alignedCopies;
};

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_GROUPS_H
