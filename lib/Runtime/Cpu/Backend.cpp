#include "Runtime/Cpu/Backend.h"

#include "Core/File/FileMapping.h"
#include "Core/File/ReadFile.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/Arena.h"
#include "Core/Plan/Validate.h"
#include "Core/Support/AlignedMemory.h"
#include "Runtime/Cpu/Jit.h"
#include "Runtime/Cpu/Launch/Memory.h"
#include "Runtime/Cpu/Team.h"
#include "Runtime/Execution/Constants.h"

#include <algorithm>
#include <chrono>
#include <map>

namespace postfuse::runtime {
namespace {

/// What all plans of one back end share.
struct Machine {
  Machine(const cpu::Target &target, std::shared_ptr<Workers> threads)
      : workers(std::move(threads)), jit(target, workers->count()) {}

  std::shared_ptr<Workers> workers;
  cpu::Jit jit;
};

/// A plan's constants, as calls read them.
struct Constants {
  /// By step; null unless it is a contraction whose weights were packed.
  std::vector<std::shared_ptr<const cpu::PackedWeights>> packed;
  /// The constant buffers that calls read as they are, with their numbers.
  std::vector<std::pair<unsigned, SharedBytes>> buffers;
};

/// Whether the weights of `step` can be packed once, for all calls.
bool canPack(const Step &step, const Plan &plan, const BoundSymbols &symbols) {
  const Kernel &kernel = step.kernel;
  if (step.once || !kernel.contraction)
    return false;
  for (const Access *access : weightsOf(*kernel.contraction)) {
    if (!plan.buffers[access->buffer].constant || !symbols.settles(access->map))
      return false;
    for (unsigned axis = 0; axis < kernel.loops.size(); ++axis) {
      bool isReduced = axis >= kernel.loops.size() - kernel.reducedAxes;
      bool matters = isReduced || access->map.uses(axis);
      if ((matters && !symbols.settles(kernel.loops[axis])) ||
          kernel.loops[axis].evaluate(symbols.values) <= 0)
        return false;
    }
  }
  return true;
}

/// What packing needs of a contraction, resolved. The rest of it may have
/// stand-ins for its symbols, under which it means nothing: so of the source,
/// only which loops it uses is kept.
Kernel resolveForPacking(Kernel kernel, std::span<const int64_t> symbols) {
  IndexMap &source = kernel.contraction->source.map;
  IndexMap outline;
  for (unsigned axis = 0; axis < kernel.loops.size(); ++axis)
    if (source.uses(axis))
      outline.digits.push_back({{axis, 1, kernel.loops[axis]}});
  source = std::move(outline);
  kernel.loads.clear();
  kernel.stores.clear();
  kernel.cleared.clear();
  return kernel.resolve(symbols);
}

/// Goes through the steps of a plan in order, running or packing what it can,
/// and frees each constant after its last use unless calls need it.
class Binder {
public:
  Binder(Machine &machine, const Plan &plan,
         std::span<const std::byte *const> given, const BoundSymbols &symbols)
      : machine(machine), plan(plan), symbols(symbols),
        bytes(constantBytes(plan, symbols)), addresses(given.size()),
        storage(given.size()), lastReader(given.size()),
        isReadInCalls(given.size()) {
    for (size_t buffer = 0; buffer < given.size(); ++buffer)
      addresses[buffer] = const_cast<std::byte *>(given[buffer]);
    for (const Step &step : plan.steps) {
      decidePacking(step);
      noteReads(step);
    }
  }

  Constants bind() {
    Constants constants;
    for (const Step &step : plan.steps) {
      if (step.once)
        run(step.kernel);
      auto found = packing.find(&step);
      constants.packed.push_back(found == packing.end()
                                     ? nullptr
                                     : machine.jit.pack(found->second,
                                                        addresses.data(),
                                                        *machine.workers));
      for (const Access *read : readsOf(step.kernel))
        if (lastReader[read->buffer] == &step && !isReadInCalls[read->buffer]) {
          storage[read->buffer] = {};
          dropPages(plan.buffers[read->buffer].literal);
        }
    }
    for (unsigned buffer = 0; buffer < plan.buffers.size(); ++buffer)
      if (plan.buffers[buffer].constant && isReadInCalls[buffer])
        constants.buffers.emplace_back(buffer, keep(buffer));
    return constants;
  }

private:
  void decidePacking(const Step &step) {
    if (!canPack(step, plan, symbols))
      return;
    Kernel kernel = resolveForPacking(step.kernel, symbols.values);
    Kernel reads = {.loops = kernel.loops};
    for (const Access *weights : weightsOf(*kernel.contraction))
      reads.loads.push_back(*weights);
    validate(reads, bytes);
    if (machine.jit.isWorthPacking(kernel))
      packing.emplace(&step, std::move(kernel));
  }

  void noteReads(const Step &step) {
    std::vector<const Access *> packed;
    if (packing.contains(&step))
      packed = weightsOf(*step.kernel.contraction);
    for (const Access *read : readsOf(step.kernel)) {
      lastReader[read->buffer] = &step;
      if (!step.once && std::ranges::count(packed, read) == 0)
        isReadInCalls[read->buffer] = true;
    }
  }

  void run(const Kernel &kernel) {
    for (unsigned buffer : buffersWrittenBy(kernel)) {
      if (storage[buffer].owner)
        continue;
      auto memory = std::make_shared<AlignedMemory>(bytes[buffer]);
      addresses[buffer] = memory->data();
      storage[buffer] = {{memory->data(), memory->size()}, memory};
    }
    auto launch = machine.jit.compile(kernel.resolve(symbols.values));
    AlignedMemory scratch(launch->scratchBytes() * launch->workers());
    launch->run({addresses.data(), scratch.data(), machine.workers.get()});
  }

  SharedBytes keep(unsigned buffer) const {
    switch (plan.buffers[buffer].role) {
    case Buffer::Role::Argument:
      return copyBytes(std::span(addresses[buffer], bytes[buffer]));
    case Buffer::Role::Literal:
      return plan.buffers[buffer].literal;
    default:
      return storage[buffer];
    }
  }

  Machine &machine;
  const Plan &plan;
  const BoundSymbols &symbols;
  /// The steps whose weights get packed, with their kernels resolved for that.
  std::map<const Step *, Kernel> packing;
  // By buffer.
  std::vector<int64_t> bytes;
  std::vector<std::byte *> addresses;
  std::vector<SharedBytes> storage;
  std::vector<const Step *> lastReader;
  std::vector<bool> isReadInCalls;
};

/// The workspace holds the arena, the scratch memory of each worker, and what
/// their team needs.
class CpuCall final : public PreparedCall {
public:
  CpuCall(Machine &machine, const Plan &plan,
          std::shared_ptr<const Constants> bound,
          std::span<const int64_t> symbols)
      : workers(machine.workers), constants(std::move(bound)),
        arena(planArena(plan, symbols, cpu::cacheLineBytes)) {
    for (size_t step = 0; step < plan.steps.size(); ++step) {
      if (plan.steps[step].once)
        continue;
      launches.push_back(machine.jit.compile(
          plan.steps[step].kernel.resolve(symbols), constants->packed[step]));
      scratchBytes = std::max(scratchBytes, launches.back()->scratchBytes());
      members = std::max(members, launches.back()->workers());
      if (launches.back()->firstWeights(0))
        upcoming.resize(launches.size() - 1, launches.back().get());
    }
    upcoming.resize(launches.size());
  }

  size_t workspaceBytes() const override {
    return teamOffset() + teamBytes(members);
  }

  void run(std::byte **buffers, std::byte *workspace) const override {
    for (const auto &[buffer, contents] : constants->buffers)
      buffers[buffer] = const_cast<std::byte *>(contents.bytes.data());
    if (guardedSide) [[unlikely]]
      return runGuarded(buffers, workspace);
    for (const Arena::Placement &placement : arena.placements)
      buffers[placement.buffer] = workspace + placement.offset;
    runLaunches(buffers, workspace,
                [&](size_t) { return workspace + arena.bytes; });
  }

  double time(std::byte **buffers, std::byte *workspace,
              int calls) const override {
    using Clock = std::chrono::steady_clock;
    Clock::time_point start = Clock::now();
    for (int call = 0; call < calls; ++call)
      run(buffers, workspace);
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  size_t teamOffset() const { return arena.bytes + scratchBytes * members; }

  /// `scratchOf` takes the number of a launch.
  void runLaunches(std::byte **buffers, std::byte *workspace,
                   auto scratchOf) const {
    const auto lead = [&](Workers &team) {
      for (size_t i = 0; i < launches.size(); ++i)
        launches[i]->run({buffers, scratchOf(i), &team, upcoming[i]});
    };
    if (members == 1 || launches.size() == 1)
      return lead(*workers);
    runTeam(*workers, members, workspace + teamOffset(), std::ref(lead));
  }

  /// Takes the workspace apart, since in it one part could overrun the next
  /// unseen.
  void runGuarded(std::byte **buffers, std::byte *workspace) const {
    GuardPages guard(*guardedSide);
    std::vector<AlignedMemory> temporaries, scratch;
    for (const Arena::Placement &placement : arena.placements)
      buffers[placement.buffer] =
          temporaries.emplace_back(placement.bytes).data();
    scratch.reserve(launches.size());
    for (const auto &launch : launches)
      scratch.emplace_back(launch->scratchBytes() * launch->workers());
    runLaunches(buffers, workspace,
                [&](size_t i) { return scratch[i].data(); });
  }

  std::shared_ptr<Workers> workers;
  std::shared_ptr<const Constants> constants;
  Arena arena;
  std::vector<std::unique_ptr<cpu::Launch>> launches;
  /// For each launch, the next one that has packed weights.
  std::vector<const cpu::Launch *> upcoming;
  size_t scratchBytes = 0;
  int members = 1;
  std::optional<GuardPages::Side> guardedSide = GuardPages::side();
};

class CpuPlan final : public BoundPlan {
public:
  CpuPlan(std::shared_ptr<Machine> machine, Plan source, Constants constants)
      : machine(std::move(machine)), plan(std::move(source)),
        constants(std::make_shared<Constants>(std::move(constants))) {
    // A literal that was only packed is freed with its module.
    for (Buffer &buffer : plan.buffers)
      buffer.literal = {};
  }

  std::unique_ptr<PreparedCall>
  prepare(std::span<const int64_t> symbols) const override {
    return std::make_unique<CpuCall>(*machine, plan, constants, symbols);
  }

private:
  std::shared_ptr<Machine> machine;
  Plan plan;
  std::shared_ptr<const Constants> constants;
};

class CpuBackend final : public Backend {
public:
  CpuBackend(const cpu::Target &target, std::shared_ptr<Workers> workers)
      : level(target.level()),
        machine(std::make_shared<Machine>(target, std::move(workers))) {}

  std::string describe() const override { return level; }

  std::unique_ptr<BoundPlan> bind(std::shared_ptr<const Module> module,
                                  std::span<const std::byte *const> buffers,
                                  const BoundSymbols &symbols) override {
    return std::make_unique<CpuPlan>(
        machine, module->plan,
        Binder(*machine, module->plan, buffers, symbols).bind());
  }

private:
  std::string level;
  std::shared_ptr<Machine> machine;
};

} // namespace

std::unique_ptr<Backend> createCpuBackend(const cpu::Target &target,
                                          std::shared_ptr<Workers> workers) {
  return std::make_unique<CpuBackend>(target, std::move(workers));
}

} // namespace postfuse::runtime
