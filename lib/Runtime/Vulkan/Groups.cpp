#include "Runtime/Vulkan/Groups.h"

#include <algorithm>

namespace postfuse::vulkan {
namespace {

/// Shaders take each buffer to start at a multiple of this.
constexpr int64_t accessAlignment = 16;
/// Keeps a command buffer within a few megabytes.
constexpr size_t stepsPerFlush = 4096;
/// A trip to the host takes about as long as so many small steps.
constexpr int64_t stepsPerTrip = 16;

/// What a StepOrder runs.
struct GroupRecorder {
  using Group = StepOrder::Group;

  /// A view that is not aligned is copied to a place that is.
  void run(unsigned step, std::optional<int64_t>) {
    std::vector<Region> &regions = memory.buffers;
    std::span<const Operand> operands = steps.launches().all[step].operands;
    std::map<unsigned, Region> unaligned;
    for (const auto &[buffer, isWritten, store] : operands) {
      if (regions[buffer].offset % accessAlignment == 0)
        continue;
      Region aligned = workspace.provideExtra(buffer, steps.bytesOf(buffer));
      copy(regions[buffer], aligned, steps.bytesOf(buffer));
      unaligned[buffer] = std::exchange(regions[buffer], aligned);
    }
    steps.recordStep(commands, step, memory);
    for (const auto &[buffer, isWritten, store] : operands)
      if (isWritten && unaligned.contains(buffer))
        copy(regions[buffer], unaligned[buffer], steps.bytesOf(buffer));
    for (const auto &[buffer, region] : unaligned)
      regions[buffer] = region;
    if (++recorded % stepsPerFlush == 0)
      commands.flush();
  }

  bool isTrue(const Region &region) {
    copy(region, conditions.onHost, 1);
    commands.flush();
    return *conditions.onHost.mapped() != std::byte{0};
  }

  void copy(const Region &from, const Region &to, int64_t bytes) {
    commands.deviceBarrier();
    commands.copy(from, to, bytes);
    commands.deviceBarrier();
  }

  /// A device skips only dispatches, so a kernel that clears memory cannot run
  /// ahead. The copies of a view that is not aligned then change nothing.
  bool canRunAhead(const Group &group) const {
    auto clears = [](const Launch &launch) {
      return launch.kernel && !launch.kernel->cleared.empty();
    };
    return commands.canTestConditions() && group.inner.empty() &&
           std::ranges::none_of(
               std::span(steps.launches().all)
                   .subspan(group.begin, group.end - group.begin),
               clears);
  }

  int64_t runAhead(const Group &group, auto runIteration) {
    const Region &words = conditions.onDevice;
    int64_t length = std::max(1U, group.end - group.begin);
    int64_t least = ceilDiv(stepsPerTrip, length);
    int64_t most = std::min(16 * least, int64_t{Conditions::count});
    for (int64_t done = 0; done < group.count;) {
      // The iterations after the end are wasted, so a batch grows with the
      // loop.
      int64_t batch =
          std::min(std::clamp(done / 2, least, most), group.count - done);
      commands.conditionBarrier();
      commands.clear(words, batch * sizeof(uint32_t));
      for (int64_t ahead = 0; ahead < batch; ++ahead) {
        Region word = words + ahead * sizeof(uint32_t);
        fetchCondition(group, word);
        commands.onlyIf(word, group.condition->expected, runIteration);
      }
      // Only what is carried depends on the count of iterations.
      if (group.carries.empty() && done + batch == group.count)
        break;
      copy(words, conditions.onHost, batch * sizeof(uint32_t));
      commands.flush();
      for (int64_t ahead = 0; ahead < batch; ++ahead, ++done)
        if ((conditions.onHost.mapped()[ahead * sizeof(uint32_t)] !=
             std::byte{0}) != group.condition->expected)
          return done;
    }
    return group.count;
  }

  /// A carried condition also becomes the next one. So once it has failed, and
  /// the steps that would compute that are skipped, it keeps failing.
  void fetchCondition(const Group &group, const Region &word) {
    const Region &condition = memory.buffers[group.condition->buffer];
    commands.deviceBarrier();
    commands.copy(condition, word, 1);
    for (const auto &[state, next, bytes] : group.carries)
      if (state == group.condition->buffer)
        commands.copy(condition, memory.buffers[next], 1);
  }

  Commands &commands;
  const Steps &steps;
  Steps::Memory &memory;
  Workspace &workspace;
  const Conditions &conditions;
  size_t recorded = 0;
};

} // namespace

void recordGroups(Commands &commands, const Steps &steps,
                  const StepOrder &order, Steps::Memory memory,
                  Workspace &workspace, const Conditions &conditions) {
  GroupRecorder recorder{commands, steps, memory, workspace, conditions};
  order.run(memory.buffers.data(), recorder);
}

} // namespace postfuse::vulkan
