#include "Runtime/Vulkan/Groups.h"

namespace postfuse::vulkan {

/// Shaders take each buffer to start at a multiple of this.
constexpr int64_t accessAlignment = 16;
/// Keeps a command buffer within a few megabytes.
constexpr size_t stepsPerFlush = 4096;

/// What a StepOrder runs.
class GroupRecorder::Target {
public:
  Target(GroupRecorder &owner, Commands &commands, std::span<Region> regions)
      : owner(owner), commands(commands), regions(regions) {}

  void run(unsigned step, std::optional<int64_t>) {
    std::span<const Steps::Operand> operands = owner.steps.operandsOf(step);
    std::map<unsigned, Region> unaligned;
    for (const auto &[buffer, bytes, isWritten] : operands) {
      if (regions[buffer].offset % accessAlignment == 0)
        continue;
      Region &aligned = owner.alignedCopies[buffer];
      if (!aligned.allocation)
        aligned = allocateRegion(owner.device, bytes);
      copy(regions[buffer], aligned, bytes);
      unaligned[buffer] = std::exchange(regions[buffer], aligned);
    }
    owner.steps.recordStep(commands, step, regions);
    for (const auto &[buffer, bytes, isWritten] : operands)
      if (isWritten && unaligned.contains(buffer))
        copy(regions[buffer], unaligned[buffer], bytes);
    for (const auto &[buffer, region] : unaligned)
      regions[buffer] = region;
    if (++recorded % stepsPerFlush == 0)
      commands.flush();
  }

  bool isTrue(const Region &region) {
    copy(region, owner.condition, 1);
    commands.flush();
    return *owner.condition.mapped() != std::byte{0};
  }

  void copy(const Region &from, const Region &to, int64_t bytes) {
    commands.fullBarrier();
    commands.copy(from, to, bytes);
    commands.fullBarrier();
  }

private:
  GroupRecorder &owner;
  Commands &commands;
  std::span<Region> regions;
  size_t recorded = 0;
};

GroupRecorder::GroupRecorder(Device &device, const Steps &steps,
                             StepOrder order)
    : device(device), steps(steps), order(std::move(order)) {
  Request request{&condition, 1};
  allocateRegions(device, {&request, 1}, Allocation::Place::Host);
}

void GroupRecorder::record(Commands &commands, std::vector<Region> regions) {
  Target target(*this, commands, regions);
  order.run(regions.data(), target);
}

} // namespace postfuse::vulkan
