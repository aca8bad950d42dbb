#include "Runtime/Cpu/TiledRuns.h"

#include "Core/Plan/Accesses.h"
#include "Runtime/Cpu/Schedule/Forward.h"
#include "Runtime/Cpu/Schedule/ThinProducts.h"

#include <set>

namespace postfuse::cpu {
namespace {

/// What is worked out once for all runs with the same kernels and links.
struct RunKind {
  StepRun run;
  std::vector<const PanelLayout *> panels;
  std::optional<GroupSchedule> schedule;
  std::shared_ptr<const GroupLaunch> launch;
  /// If there are any, these run in the place of the steps.
  std::vector<Kernel> maps;
  std::shared_ptr<const Launch> forwarded;
  /// As GroupSchedule has it.
  double gain = 0;
};

struct Candidate {
  TiledRun run;
  RunKind *kind;
};

/// Whether the result of the second of two kernels may be the memory of an
/// argument that the first reads.
bool mayRunInPlace(const StepRun &run) {
  const auto isShared = [&](const Access &load) {
    return load.buffer != Access::noBuffer &&
           run.buffers[load.buffer].role == Buffer::Role::Argument &&
           std::ranges::count(run.kernels[0].loads, load.buffer,
                              &Access::buffer) != 0;
  };
  return std::ranges::any_of(run.kernels[1].loads, isShared);
}

class RunChooser {
public:
  RunChooser(Machine &machine, const Constants &constants,
             const ResolvedPlan &resolved)
      : machine(machine), constants(constants), resolved(resolved),
        table(*resolved.table) {}

  std::vector<TiledRun> choose();

private:
  std::set<std::pair<unsigned, unsigned>> findSpans() const;
  Candidate describe(unsigned first, unsigned last);
  bool mayBeCopied(const StepRuns::Handover &handover) const;
  void schedule(RunKind &kind) const;
  void compile(TiledRun &run, RunKind &kind) const;

  Machine &machine;
  const Constants &constants;
  const ResolvedPlan &resolved;
  const KernelTable &table;
  /// By the table's number of each kernel, and the run's of each buffer.
  std::multimap<std::vector<unsigned>, RunKind> kinds;
};

/// Whether a map writes the buffer, and a reduction right after it reads it.
bool RunChooser::mayBeCopied(const StepRuns::Handover &handover) const {
  const auto kindOf = [&](unsigned step) {
    return resolved.kernels[table.uses[step].kernel]->kind();
  };
  return handover.last == handover.first + 1 &&
         kindOf(handover.first) == Kernel::Kind::Map &&
         kindOf(handover.last) == Kernel::Kind::Reduce;
}

/// The first and the last step of each run that starts by writing a large
/// temporary, and ends by reading one, or that may be rid of a copy.
std::set<std::pair<unsigned, unsigned>> RunChooser::findSpans() const {
  std::vector<StepRuns::Handover> large;
  for (const StepRuns::Handover &handover : table.runs.handovers)
    if (outgrowsCache(resolved.bufferBytes[handover.buffer],
                      machine.jit.target(), machine.workers->count()))
      large.push_back(handover);
  std::set<std::pair<unsigned, unsigned>> spans;
  for (const StepRuns::Handover &handover : table.runs.handovers)
    if (mayBeCopied(handover))
      spans.emplace(handover.first, handover.last);
  for (auto start = large.begin(); start != large.end(); ++start) {
    const unsigned end = start->first + StepRuns::mostSteps;
    for (auto other = start; other != large.end() && other->first < end;
         ++other)
      if (other->last < end && other->last >= start->last &&
          table.runs.isStraight(start->first, other->last))
        spans.emplace(start->first, other->last);
  }
  return spans;
}

void RunChooser::schedule(RunKind &kind) const {
  const std::vector<Kernel> &kernels = kind.run.kernels;
  if (kernels.size() == 2 && kernels[0].stores.size() == 1 &&
      kind.run.buffers[kernels[0].stores[0].access.buffer].isLocal &&
      !mayRunInPlace(kind.run))
    kind.maps = forwardCopy(kernels[0], kernels[1], machine.jit.target());
  if (!kind.maps.empty()) {
    // It is read, written, and read again, where a tile would stay in L2.
    kind.gain = 4.0 * byteSize(kernels[0].stores[0].access.type,
                               product(kernels[0].loops).constant());
    return;
  }
  kind.schedule =
      scheduleGroup(kind.run, machine.jit.target(), machine.workers->count());
  // Packed weights have no part for each tile.
  for (size_t member = 0; kind.schedule && member < kind.panels.size();
       ++member)
    if (kind.panels[member])
      for (const Access *weights :
           weightsOf(*kind.run.kernels[member].contraction))
        if (kind.schedule &&
            movesWithTiles(*weights, kind.schedule->cut.members[member].axis))
          kind.schedule.reset();
  kind.gain = kind.schedule ? kind.schedule->gain : 0;
}

void RunChooser::compile(TiledRun &run, RunKind &kind) const {
  if (!kind.schedule) {
    if (!kind.forwarded)
      kind.forwarded = machine.jit.compile(kind.maps);
    run.forwarded = kind.forwarded;
    run.locals = {run.buffers[kind.run.kernels[0].stores[0].access.buffer]};
    return;
  }
  if (!kind.launch)
    kind.launch = machine.jit.compile(kind.run, *kind.schedule, kind.panels);
  run.launch = kind.launch;
  for (const TileCut::Link &link : kind.schedule->cut.links)
    if (kind.run.buffers[link.buffer].isLocal)
      run.locals.push_back(run.buffers[link.buffer]);
}

Candidate RunChooser::describe(unsigned first, unsigned last) {
  TiledRun run{first, last};
  std::vector<unsigned> key;
  std::vector<const PanelLayout *> panels;
  for (unsigned index = first; index <= last; ++index) {
    const auto &[step, kernel, buffers] = table.uses[index];
    key.push_back(kernel);
    for (const unsigned buffer : buffers)
      key.push_back(numberAmong(run.buffers, buffer));
    const auto &weights = constants.weights[step];
    panels.push_back(weights ? &weights->layout : nullptr);
    run.weights.push_back(weights ? weights->packed->panels.data() : nullptr);
  }
  std::vector<StepRun::Operand> operands =
      table.runs.describe(run.buffers, first, last);

  for (auto [known, end] = kinds.equal_range(key); known != end; ++known)
    if (RunKind &kind = known->second;
        kind.run.buffers == operands &&
        std::ranges::equal(kind.panels, panels, isSameLayout))
      return {std::move(run), &kind};
  RunKind &kind =
      kinds.emplace(key, RunKind{{{}, std::move(operands)}, std::move(panels)})
          ->second;
  for (unsigned index = first; index <= last; ++index) {
    const KernelTable::Use &use = table.uses[index];
    Kernel &kernel =
        kind.run.kernels.emplace_back(*resolved.kernels[use.kernel]);
    if (hasOneColumn(table.kernels[use.kernel].kernel))
      kernel = asReduction(kernel);
    forEachBufferNumber(kernel, [&](unsigned &buffer) {
      buffer = numberAmong(run.buffers, use.buffers[buffer]);
    });
  }
  schedule(kind);
  return {std::move(run), &kind};
}

std::vector<TiledRun> RunChooser::choose() {
  const std::set<std::pair<unsigned, unsigned>> spans = findSpans();
  if (spans.empty())
    return {};
  // From the last step to the first: the most that the steps from each one on
  // can gain, and the run that starts there if they do.
  std::vector<double> gains(table.uses.size() + 1);
  std::vector<std::optional<Candidate>> choices(table.uses.size());
  auto span = spans.rbegin();
  for (size_t step = table.uses.size(); step-- > 0;) {
    gains[step] = gains[step + 1];
    for (; span != spans.rend() && span->first == step; ++span) {
      Candidate candidate = describe(span->first, span->second);
      const double gain = candidate.kind->gain;
      if (gain <= 0 || gain + gains[span->second + 1] <= gains[step])
        continue;
      gains[step] = gain + gains[span->second + 1];
      choices[step] = std::move(candidate);
    }
  }

  std::vector<TiledRun> runs;
  for (size_t step = 0; step < choices.size(); ++step) {
    if (!choices[step])
      continue;
    auto &[run, kind] = *choices[step];
    compile(run, *kind);
    step = run.last;
    runs.push_back(std::move(run));
  }
  return runs;
}

} // namespace

std::vector<TiledRun> findTiledRuns(Machine &machine,
                                    const Constants &constants,
                                    const ResolvedPlan &resolved) {
  return RunChooser(machine, constants, resolved).choose();
}

std::vector<Lifetime> lifetimesWith(std::span<const TiledRun> runs,
                                    const KernelTable &table) {
  std::set<unsigned> locals;
  // By step of the plan.
  std::map<unsigned, const TiledRun *> runAt;
  for (const TiledRun &run : runs) {
    locals.insert(run.locals.begin(), run.locals.end());
    for (unsigned index = run.first; index <= run.last; ++index)
      runAt[table.uses[index].step] = &run;
  }
  std::vector<Lifetime> lifetimes;
  for (Lifetime lifetime : table.lifetimes) {
    if (const auto run = runAt.find(lifetime.first); run != runAt.end())
      lifetime.first = table.uses[run->second->first].step;
    if (const auto run = runAt.find(lifetime.last); run != runAt.end())
      lifetime.last = table.uses[run->second->last].step;
    if (!locals.contains(lifetime.buffer))
      lifetimes.push_back(lifetime);
  }
  return lifetimes;
}

} // namespace postfuse::cpu
