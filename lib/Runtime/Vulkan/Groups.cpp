#include "Runtime/Vulkan/Groups.h"

namespace postfuse::vulkan {
namespace {

/// Shaders take each buffer to start at a multiple of this.
constexpr int64_t accessAlignment = 16;
/// Keeps a command buffer within a few megabytes.
constexpr size_t stepsPerFlush = 4096;

/// What a StepOrder runs.
struct GroupRecorder {
  /// A view that is not aligned is copied to a place that is.
  void run(unsigned step, std::optional<int64_t>) {
    std::vector<Region> &regions = memory.buffers;
    std::span<const Steps::Operand> operands = steps.operandsOf(step);
    std::map<unsigned, Region> unaligned;
    for (const auto &[buffer, bytes, isWritten, footprint] : operands) {
      if (regions[buffer].offset % accessAlignment == 0)
        continue;
      Region aligned = workspace.provideExtra(buffer, bytes);
      copy(regions[buffer], aligned, bytes);
      unaligned[buffer] = std::exchange(regions[buffer], aligned);
    }
    steps.recordStep(commands, step, memory);
    for (const auto &[buffer, bytes, isWritten, footprint] : operands)
      if (isWritten && unaligned.contains(buffer))
        copy(regions[buffer], unaligned[buffer], bytes);
    for (const auto &[buffer, region] : unaligned)
      regions[buffer] = region;
    if (++recorded % stepsPerFlush == 0)
      commands.flush();
  }

  bool isTrue(const Region &region) {
    copy(region, condition, 1);
    commands.flush();
    return *condition.mapped() != std::byte{0};
  }

  void copy(const Region &from, const Region &to, int64_t bytes) {
    commands.fullBarrier();
    commands.copy(from, to, bytes);
    commands.fullBarrier();
  }

  Commands &commands;
  const Steps &steps;
  Steps::Memory &memory;
  Workspace &workspace;
  const Region &condition;
  size_t recorded = 0;
};

} // namespace

void recordGroups(Commands &commands, const Steps &steps,
                  const StepOrder &order, Steps::Memory memory,
                  Workspace &workspace, const Region &condition) {
  GroupRecorder recorder{commands, steps, memory, workspace, condition};
  order.run(memory.buffers.data(), recorder);
}

} // namespace postfuse::vulkan
