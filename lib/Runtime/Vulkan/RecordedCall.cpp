#include "Runtime/Vulkan/RecordedCall.h"

#include "Runtime/Vulkan/Groups.h"

#include <algorithm>

namespace postfuse::vulkan {

/// Whether `result` may have bits that no step writes, and that the caller
/// expects to find unchanged.
static bool hasGaps(const Buffer &result) {
  return !result.layout.strides.empty() || bitWidth(result.type) < 8;
}

RecordedCall::RecordedCall(std::shared_ptr<ResidentModule> owner,
                           const ResolvedPlan &resolved, bool isFirstShape)
    : resident(std::move(owner)),
      steps(resident->kinds, resident->device.capabilities,
            {resolved.symbols, resolved.bufferBytes}),
      order(resolved.order),
      arena(planArena(steps.launches().lifetimes, resolved.bufferBytes,
                      regionAlignment)),
      isFirstShape(isFirstShape) {
  const Plan &plan = resident->module.plan;
  auto add = [&](unsigned buffer, bool goesIn, bool goesOut) {
    tensors.push_back({buffer, resolved.bufferBytes[buffer], goesIn, goesOut});
  };
  for (unsigned argument : plan.arguments)
    if (!plan.buffers[argument].constant)
      add(argument, /*goesIn=*/true, /*goesOut=*/false);
  for (unsigned result : plan.results)
    add(result, hasGaps(plan.buffers[result]), /*goesOut=*/true);
  for (const Check &check : plan.checks)
    if (!plan.buffers[check.flag].constant)
      add(check.flag, /*goesIn=*/true, /*goesOut=*/true);
}

/// The memory of one run.
class RecordedCall::Run {
public:
  /// Stages the tensors that go in from the host.
  Run(const RecordedCall &call, std::byte *const *buffers)
      : call(call), tensors(call.tensors), buffers(buffers),
        workspace(call.resident->workspaces.borrow()) {
    std::vector<int64_t> &onHost = lists.onHost, &onDevice = lists.onDevice;
    locations.clear();
    isCopied.clear();
    onHost.clear();
    onDevice.clear();
    for (const Tensor &tensor : tensors)
      locations.push_back(call.resident->blocks->find(buffers[tensor.buffer]));
    for (size_t index = 0; index < tensors.size(); ++index) {
      int64_t bytes = tensors[index].bytes;
      onHost.push_back(isOnHost(index) ? bytes : -1);
      isCopied.push_back(isOnHost(index) || isOverwrittenEarly(index));
      onDevice.push_back(isCopied.back() ? bytes : -1);
    }
    // After the tensors come the conditions of groups, and on the device the
    // memory of the steps and the arena. An empty temporary may be placed at
    // the very end of that.
    onHost.push_back(call.order.isFlat() ? -1 : Conditions::bytes);
    onDevice.insert(onDevice.end(), {onHost.back(), call.steps.ownBytes(),
                                     call.arena.bytes + regionAlignment});
    staged = workspace->provide(Allocation::Place::Host, onHost);
    copies = workspace->provide(Allocation::Place::Device, onDevice);
    for (size_t index = 0; index < tensors.size(); ++index)
      if (const Tensor &tensor = tensors[index];
          tensor.goesIn && isOnHost(index))
        std::copy_n(buffers[tensor.buffer], tensor.bytes,
                    staged[index].mapped());
  }

  const Placement &placement() const {
    lists.placement.workspaceVersion = workspace->version();
    lists.placement.isProfiled = runtime::Profile::current() != nullptr;
    return lists.placement;
  }

  void recordCopiesIn(Commands &commands) const {
    for (size_t index = 0; index < tensors.size(); ++index)
      if (tensors[index].goesIn && isCopied[index])
        commands.copy(isOnHost(index) ? staged[index]
                                      : locations[index].region(),
                      copies[index], tensors[index].bytes);
    commands.deviceBarrier();
  }

  void recordSteps(Commands &commands, int repeats = 1) const {
    Steps::Memory memory{call.resident->constants, copies[tensors.size() + 1]};
    for (const Arena::Placement &placement : call.arena.placements)
      memory.buffers[placement.buffer] = copies.back() + placement.offset;
    for (size_t index = 0; index < tensors.size(); ++index)
      memory.buffers[tensors[index].buffer] =
          isCopied[index] ? copies[index] : locations[index].region();
    if (call.order.isFlat())
      return call.steps.record(commands, memory, repeats);
    for (int repeat = 0; repeat < repeats; ++repeat)
      recordGroups(commands, call.steps, call.order, memory, *workspace,
                   {copies[tensors.size()], staged.back()});
  }

  void recordCopiesOut(Commands &commands) const {
    commands.deviceBarrier();
    for (size_t index = 0; index < tensors.size(); ++index)
      if (tensors[index].goesOut && isOnHost(index))
        commands.copy(copies[index], staged[index], tensors[index].bytes);
  }

  void recordAll(Commands &commands) const {
    recordCopiesIn(commands);
    recordSteps(commands);
    recordCopiesOut(commands);
  }

  Commands &stream() const { return workspace->stream; }

  void deliver() const {
    for (size_t index = 0; index < tensors.size(); ++index)
      if (const Tensor &tensor = tensors[index];
          tensor.goesOut && isOnHost(index))
        std::copy_n(staged[index].mapped(), tensor.bytes,
                    buffers[tensor.buffer]);
  }

private:
  /// A thread keeps these from one run to the next, so that a warm call
  /// allocates nothing.
  struct Lists {
    Placement placement;
    std::vector<bool> isCopied;
    std::vector<int64_t> onHost, onDevice;
  };
  static Lists &listsOfThread() {
    thread_local Lists own;
    return own;
  }

  bool isOnHost(size_t tensor) const { return !locations[tensor].allocation; }

  /// A result may take the memory of an argument that the plan has done with.
  /// But a shader that absorbs earlier steps reads it later than the plan does.
  bool isOverwrittenEarly(size_t argument) const {
    if (tensors[argument].goesOut ||
        !call.steps.launches().readLate.contains(tensors[argument].buffer))
      return false;
    for (size_t other = 0; other < tensors.size(); ++other)
      if (tensors[other].goesOut && locations[other] == locations[argument])
        return true;
    return false;
  }

  const RecordedCall &call;
  std::span<const Tensor> tensors;
  std::byte *const *buffers;
  Workspaces::Loan workspace;
  Lists &lists = listsOfThread();
  // By tensor.
  std::vector<DeviceBuffers::Location> &locations = lists.placement.locations;
  /// Whether the steps use its copy on the device.
  std::vector<bool> &isCopied = lists.isCopied;
  std::span<const Region> staged;
  std::span<const Region> copies;
};

RecordedCall::Sighting RecordedCall::sight(const Placement &placement) const {
  // A call and its in-place or rotated twin are common, and then repeat.
  constexpr size_t keptAtOnce = 2;
  std::scoped_lock lock(recordingsMutex);
  auto found = std::ranges::find(recordings, placement, &Recording::first);
  if (found != recordings.end()) {
    recordings.splice(recordings.begin(), recordings, found);
    return {found->second, /*mayRecur=*/true};
  }
  if (recordings.size() == recordingCapacity)
    recordings.pop_back();
  recordings.emplace_front(placement, nullptr);
  return {nullptr, isFirstShape && recordings.size() <= keptAtOnce};
}

void RecordedCall::keep(const Placement &placement,
                        std::shared_ptr<const Commands> commands) const {
  std::scoped_lock lock(recordingsMutex);
  if (auto found = std::ranges::find(recordings, placement, &Recording::first);
      found != recordings.end())
    found->second = std::move(commands);
}

void RecordedCall::run(std::byte **buffers, std::byte *workspace) const {
  Run run(*this, buffers);
  const Placement &placement = run.placement();
  auto record = [&](Commands &commands) { run.recordAll(commands); };
  auto [recorded, mayRecur] = sight(placement);
  if (!recorded && (placement.isProfiled || (mayRecur && !needsHost))) {
    recorded = std::make_shared<Commands>(resident->device, record);
    if (recorded->isWhole())
      keep(placement, recorded);
    else
      needsHost = true;
  }
  if (recorded)
    recorded->run();
  else
    run.stream().stream(record);
  run.deliver();
}

double RecordedCall::time(std::byte **buffers, std::byte *workspace,
                          int calls) const {
  // Keeps a command buffer within a few megabytes.
  constexpr size_t stepsPerSubmission = 4096;
  int batch = int(stepsPerSubmission / (steps.launches().all.size() + 1)) + 1;
  Run run(*this, buffers);
  Commands(resident->device, [&](Commands &commands) {
    run.recordCopiesIn(commands);
  }).run();
  double seconds = 0;
  for (int left = calls; left > 0; left -= batch)
    seconds += Commands::time(resident->device, [&](Commands &commands) {
      run.recordSteps(commands, std::min(left, batch));
    });
  return seconds;
}

} // namespace postfuse::vulkan
