#ifndef POSTFUSE_RUNTIME_VULKAN_GROUPS_H
#define POSTFUSE_RUNTIME_VULKAN_GROUPS_H

#include "Core/Plan/StepOrder.h"
#include "Runtime/Vulkan/Steps.h"
#include "Runtime/Vulkan/Workspace.h"

namespace postfuse::vulkan {

/// A word for each condition that one submission tests.
struct Conditions {
  static constexpr int64_t count = 64;
  static constexpr int64_t bytes = count * sizeof(uint32_t);

  Region onDevice, onHost;
};

/// Records the steps of a plan that has groups. A loop is recorded iteration by
/// iteration, and a long one is submitted in batches.
///
/// The device tests the condition of an innermost group itself, if it can. The
/// host then records iterations ahead, and learns only after each batch whether
/// the loop has ended. For any other condition it waits for all work so far.
///
/// `memory` has each buffer but the views.
void recordGroups(Commands &commands, const Steps &steps,
                  const StepOrder &order, Steps::Memory memory,
                  Workspace &workspace, const Conditions &conditions);

} // namespace postfuse::vulkan

#endif // POSTFUSE_RUNTIME_VULKAN_GROUPS_H
