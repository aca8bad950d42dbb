#include "Runtime/Cpu/Call.h"

#include "Runtime/Cpu/Isa/PerfMap.h"
#include "Runtime/Cpu/Team.h"

#include <algorithm>
#include <chrono>

namespace postfuse::cpu {

const Launch &Call::Compiled::launchFor(Jit &jit, const PanelLayout *panels) {
  for (const auto &[layout, launch] : launches)
    if (layout && panels ? *layout == *panels : layout == panels)
      return *launch;
  return *launches.emplace_back(panels, jit.compile(*kernel, panels)).second;
}

Call::Call(Machine &machine, std::shared_ptr<const Constants> bound,
           const ResolvedPlan &resolved, const Call *previous)
    : workers(machine.workers), constants(std::move(bound)),
      table(resolved.table), order(resolved.order),
      arena(planArena(table->lifetimes, resolved.bufferBytes, cacheLineBytes)) {
  // What is taken over has all its launches already, so it is not changed.
  for (size_t number = 0; number < resolved.kernels.size(); ++number) {
    const auto &kernel = resolved.kernels[number];
    const bool isSame =
        previous && previous->compiled[number]->kernel == kernel;
    compiled.push_back(isSame ? previous->compiled[number]
                              : std::make_shared<Compiled>(Compiled{kernel}));
  }

  size_t scratchBytes = 0, mostOperands = 0;
  steps.reserve(table->uses.size());
  for (const auto &[step, kernel, buffers] : table->uses) {
    const auto &weights = constants->weights[step];
    const PerfName name(table->kernels[kernel].name);
    const Launch &launch = compiled[kernel]->launchFor(
        machine.jit, weights ? &weights->layout : nullptr);
    steps.push_back(
        {&launch, buffers, weights ? weights->packed->panels.data() : nullptr});
    scratchBytes = std::max(scratchBytes, launch.scratchBytes());
    members = std::max(members, launch.workers());
    mostOperands = std::max(mostOperands, buffers.size());
  }
  for (size_t next = steps.size(); next-- > 1;)
    steps[next - 1].upcoming =
        steps[next].weights ? &steps[next] : steps[next].upcoming;

  temporaries = workspaceLayout.reserve(arena.bytes);
  scratch = workspaceLayout.reserve(scratchBytes * members);
  team = workspaceLayout.reserve(runtime::teamBytes(members));
  operands = workspaceLayout.reserve<std::byte *>(mostOperands);
}

namespace {

/// What a StepOrder runs.
template <typename Run> struct HostTarget {
  Run run;

  static bool isTrue(const std::byte *address) {
    return *address != std::byte{0};
  }
  static void copy(const std::byte *from, std::byte *to, int64_t bytes) {
    std::copy_n(from, bytes, to);
  }
};

} // namespace

void Call::runSteps(std::byte **buffers, std::byte *workspace,
                    auto scratchOf) const {
  runtime::Profile *profile = runtime::Profile::current();
  const auto lead = [&](Workers &threads) {
    std::byte **addresses = operands.in(workspace);
    const auto launch = [&](unsigned number, std::optional<int64_t> iteration) {
      const LaunchedStep &step = steps[number];
      for (size_t operand = 0; operand < step.buffers.size(); ++operand)
        addresses[operand] = buffers[step.buffers[operand]];
      Frame frame{addresses, scratchOf(step), &threads, step.weights};
      // In a loop, the weights that are needed next are seldom the next step's.
      if (iteration) {
        frame.isReversed = *iteration % 2 == 1;
      } else if (step.upcoming) {
        frame.upcoming = step.upcoming->launch;
        frame.upcomingWeights = step.upcoming->weights;
      }
      const double start = profile ? profile->now() : 0;
      step.launch->run(frame);
      if (profile) [[unlikely]]
        profile->addLaunch(table->uses[number].step, start, profile->now());
    };
    HostTarget<decltype(launch)> target{launch};
    order.run(buffers, target);
  };
  if (members == 1 || (steps.size() == 1 && order.isFlat()))
    return lead(*workers);
  runtime::runTeam(*workers, members, team.in(workspace), std::ref(lead));
}

void Call::run(std::byte **buffers, std::byte *workspace) const {
  for (const auto &[buffer, contents] : constants->buffers)
    buffers[buffer] = const_cast<std::byte *>(contents.bytes.data());
  if (guardedSide) [[unlikely]]
    return runGuarded(buffers, workspace);
  for (const Arena::Placement &placement : arena.placements)
    buffers[placement.buffer] = temporaries.in(workspace) + placement.offset;
  runSteps(buffers, workspace,
           [&](const LaunchedStep &) { return scratch.in(workspace); });
}

/// Takes the workspace apart, since in it one part could overrun the next
/// unseen.
void Call::runGuarded(std::byte **buffers, std::byte *workspace) const {
  const GuardPages guard(*guardedSide);
  std::vector<AlignedMemory> parts, ownScratch;
  for (const Arena::Placement &placement : arena.placements)
    buffers[placement.buffer] = parts.emplace_back(placement.bytes).data();
  ownScratch.reserve(steps.size());
  for (const LaunchedStep &step : steps)
    ownScratch.emplace_back(step.launch->scratchBytes() *
                            step.launch->workers());
  runSteps(buffers, workspace, [&](const LaunchedStep &step) {
    return ownScratch[&step - steps.data()].data();
  });
}

double Call::time(std::byte **buffers, std::byte *workspace, int calls) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (int call = 0; call < calls; ++call)
    run(buffers, workspace);
  return std::chrono::duration<double>(Clock::now() - start).count();
}

} // namespace postfuse::cpu
