#include "Runtime/Vulkan/RecordedCall.h"

#include "Core/Plan/Arena.h"

#include <algorithm>

namespace postfuse::vulkan {

/// Whether `result` may have bits that no step writes, and that the caller
/// expects to find unchanged.
static bool hasGaps(const Buffer &result) {
  return !result.layout.strides.empty() || bitWidth(result.type) < 8;
}

RecordedCall::RecordedCall(std::shared_ptr<ResidentModule> owner,
                           const ResolvedPlan &resolved)
    : resident(std::move(owner)),
      steps(resident->device, resident->pipelines, resident->module,
            /*once=*/false, resolved.symbols),
      fixed(resident->constants) {
  const Plan &plan = resident->module.plan;
  Arena arena = planArena(resolved.table->lifetimes, resolved.bufferBytes,
                          regionAlignment);
  // An empty temporary may be placed at the very end.
  Region start =
      allocateRegion(resident->device, arena.bytes + regionAlignment);
  for (const Arena::Placement &placement : arena.placements)
    fixed[placement.buffer] = start + placement.offset;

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
  locations.resize(tensors.size());
  if (!resolved.order.isFlat())
    groups.emplace(resident->device, steps, resolved.order);

  // At worst, each tensor needs both of its copies.
  held = arena.bytes;
  for (const Tensor &tensor : tensors)
    held += 2 * tensor.bytes;
}

void RecordedCall::receive(std::byte *const *buffers) const {
  for (size_t index = 0; index < tensors.size(); ++index)
    locations[index] = resident->blocks->find(buffers[tensors[index].buffer]);
  allocateCopies();
  for (size_t index = 0; index < tensors.size(); ++index)
    if (const Tensor &tensor = tensors[index]; tensor.goesIn && isOnHost(index))
      std::copy_n(buffers[tensor.buffer], tensor.bytes, tensor.staged.mapped());
}

void RecordedCall::allocateCopies() const {
  auto allocate = [&](Region Tensor::*copy, Allocation::Place place) {
    std::vector<Request> requests;
    for (size_t index = 0; index < tensors.size(); ++index)
      if (Tensor &tensor = tensors[index];
          isOnHost(index) && !(tensor.*copy).allocation)
        requests.push_back({&(tensor.*copy), tensor.bytes});
    allocateRegions(resident->device, requests, place);
  };
  allocate(&Tensor::staged, Allocation::Place::Host);
  allocate(&Tensor::copy, Allocation::Place::Device);
}

std::vector<Region> RecordedCall::placeBuffers() const {
  std::vector<Region> regions = fixed;
  for (size_t index = 0; index < tensors.size(); ++index)
    regions[tensors[index].buffer] =
        isOnHost(index) ? tensors[index].copy : locations[index].region();
  return regions;
}

void RecordedCall::recordCopiesIn(Commands &commands) const {
  for (size_t index = 0; index < tensors.size(); ++index)
    if (const Tensor &tensor = tensors[index]; tensor.goesIn && isOnHost(index))
      commands.copy(tensor.staged, tensor.copy, tensor.bytes);
  commands.fullBarrier();
}

void RecordedCall::recordCopiesOut(Commands &commands) const {
  commands.fullBarrier();
  for (size_t index = 0; index < tensors.size(); ++index)
    if (const Tensor &tensor = tensors[index];
        tensor.goesOut && isOnHost(index))
      commands.copy(tensor.copy, tensor.staged, tensor.bytes);
}

const Commands &RecordedCall::findCommands() const {
  bool isProfiled = runtime::Profile::current() != nullptr;
  auto found = std::ranges::find_if(recordings, [&](const Recording &known) {
    return known.locations == locations && known.isProfiled == isProfiled;
  });
  if (found != recordings.end()) {
    recordings.splice(recordings.begin(), recordings, found);
    return found->commands;
  }
  if (recordings.size() == recordingCapacity)
    recordings.pop_back();
  recordings.push_front(
      {locations, Commands(resident->device, [&](Commands &commands) {
         recordCopiesIn(commands);
         steps.record(commands, placeBuffers());
         recordCopiesOut(commands);
       })});
  return recordings.front().commands;
}

void RecordedCall::run(std::byte **buffers, std::byte *workspace) const {
  std::scoped_lock lock(mutex);
  receive(buffers);
  if (groups)
    Commands(resident->device, [&](Commands &commands) {
      recordCopiesIn(commands);
      groups->record(commands, placeBuffers());
      recordCopiesOut(commands);
    }).run();
  else
    findCommands().run();
  for (size_t index = 0; index < tensors.size(); ++index)
    if (const Tensor &tensor = tensors[index];
        tensor.goesOut && isOnHost(index))
      std::copy_n(tensor.staged.mapped(), tensor.bytes, buffers[tensor.buffer]);
}

double RecordedCall::time(std::byte **buffers, std::byte *workspace,
                          int calls) const {
  // Keeps a command buffer within a few megabytes.
  constexpr size_t stepsPerSubmission = 4096;
  int batch = int(stepsPerSubmission / (steps.count() + 1)) + 1;
  std::scoped_lock lock(mutex);
  receive(buffers);
  Commands(resident->device, [&](Commands &commands) {
    recordCopiesIn(commands);
  }).run();
  std::vector<Region> regions = placeBuffers();
  double seconds = 0;
  for (int left = calls; left > 0; left -= batch)
    seconds += Commands::time(resident->device, [&](Commands &commands) {
      if (!groups)
        return steps.record(commands, regions, std::min(left, batch));
      for (int call = 0; call < std::min(left, batch); ++call)
        groups->record(commands, regions);
    });
  return seconds;
}

} // namespace postfuse::vulkan
