#include "Runtime/Cpu/Call.h"

#include "Runtime/Cpu/Isa/PerfMap.h"
#include "Runtime/Cpu/Schedule/ThinProducts.h"
#include "Runtime/Cpu/Team.h"

#include <algorithm>
#include <chrono>
#include <numeric>

namespace postfuse::cpu {

Call::LaunchedStep Call::launchStep(Jit &jit, const KernelTable::Use &use) {
  const auto &weights = constants->weights[use.step];
  const PanelLayout *panels = weights ? &weights->layout : nullptr;
  auto &[kernel, launches] = compiled[use.kernel];
  auto found = std::ranges::find_if(launches, [&](const auto &known) {
    return isSameLayout(known.first, panels);
  });
  if (found == launches.end()) {
    const PerfName name(table->kernels[use.kernel].name);
    found = launches.emplace(found, panels,
                             hasOneColumn(table->kernels[use.kernel].kernel)
                                 ? jit.compile(asReduction(*kernel))
                                 : jit.compile(*kernel, panels));
  }
  const Launch &launch = *found->second;
  return {.launch = &launch,
          .buffers = use.buffers,
          .weights = weights ? weights->packed->panels.data() : nullptr,
          .scratchBytes = launch.scratchBytes(),
          .workers = launch.workers()};
}

Call::Call(Machine &machine, std::shared_ptr<const Constants> bound,
           const ResolvedPlan &resolved, const Call *previous)
    : workers(machine.workers), constants(std::move(bound)),
      table(resolved.table), runs(findTiledRuns(machine, *constants, resolved)),
      order(resolved.order),
      arena(planArena(lifetimesWith(runs, *table), resolved.bufferBytes,
                      cacheLineBytes)) {
  compiled.reserve(resolved.kernels.size());
  for (size_t number = 0; number < resolved.kernels.size(); ++number) {
    const auto &kernel = resolved.kernels[number];
    const bool isSame = previous && previous->compiled[number].kernel == kernel;
    compiled.push_back(isSame ? previous->compiled[number] : Compiled{kernel});
  }

  steps.reserve(table->uses.size());
  for (auto run = runs.begin(); steps.size() < table->uses.size();) {
    if (run == runs.end() || run->first != steps.size()) {
      steps.push_back(launchStep(machine.jit, table->uses[steps.size()]));
      continue;
    }
    if (const Launch *launch = run->forwarded.get()) {
      steps.resize(run->last);
      steps.push_back({.launch = launch,
                       .buffers = run->buffers,
                       .scratchBytes = launch->scratchBytes(),
                       .workers = launch->workers()});
    } else {
      steps.push_back({.buffers = run->buffers,
                       .run = &*run,
                       .scratchBytes = run->launch->scratchBytes(),
                       .workers = run->launch->workers()});
    }
    steps.resize(run++->last + 1);
  }
  size_t scratchBytes = 0, mostOperands = 0;
  for (const LaunchedStep &step : steps) {
    scratchBytes = std::max(scratchBytes, step.scratchBytes);
    members = std::max(members, step.workers);
    mostOperands = std::max(mostOperands, step.buffers.size());
  }
  Upcoming upcoming;
  for (size_t number = steps.size(); number-- > 0;) {
    LaunchedStep &step = steps[number];
    step.upcoming = upcoming;
    if (step.weights)
      upcoming = {step.launch, step.weights};
    else if (step.run)
      upcoming = step.run->launch->findUpcoming(step.run->weights, upcoming);
  }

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

/// A profile gets the time of the run, parted among its steps.
void Call::runTiled(const TiledRun &run, const Frame &frame,
                    runtime::Profile *profile) const {
  if (!profile)
    return run.launch->run(frame, run.weights, {});
  std::array<double, StepRuns::mostSteps> seconds = {};
  double start = profile->now();
  run.launch->run(frame, run.weights, seconds);
  const double scale =
      (profile->now() - start) / std::reduce(seconds.begin(), seconds.end());
  for (unsigned step = run.first; step <= run.last; ++step) {
    const double end = start + scale * seconds[step - run.first];
    profile->addLaunch(table->uses[step].step, start, end);
    start = end;
  }
}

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
      if (iteration)
        frame.isReversed = *iteration % 2 == 1;
      else
        frame.upcoming = step.upcoming;
      if (!step.launch)
        return step.run ? runTiled(*step.run, frame, profile) : void();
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
    ownScratch.emplace_back(step.scratchBytes * step.workers);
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
