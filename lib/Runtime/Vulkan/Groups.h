#ifndef POSTFUSE_RUNTIME_VULKAN_GROUPS_H
#define POSTFUSE_RUNTIME_VULKAN_GROUPS_H

#include "Core/Plan/StepOrder.h"
#include "Runtime/Vulkan/Steps.h"
#include "Runtime/Vulkan/Workspace.h"

namespace postfuse::vulkan {

/// Records the steps of a plan that has groups. A loop is recorded iteration by
/// iteration, and a long one is submitted in batches. For a condition, the host
/// waits for all work so far, and reads it from `condition`.
///
/// `memory` has each buffer but the views.
void recordGroups(Commands &commands, const Steps &steps,
                  const StepOrder &order, Steps::Memory memory,
                  Workspace &workspace, const Region &condition);

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_GROUPS_H
