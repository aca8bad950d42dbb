#include "Runtime/Cpu/TiledRuns.h"

#include "Core/Plan/Accesses.h"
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
};

struct Candidate {
  TiledRun run;
  RunKind *kind;
};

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
  void schedule(RunKind &kind) const;

  Machine &machine;
  const Constants &constants;
  const ResolvedPlan &resolved;
  const KernelTable &table;
  /// By the table's number of each kernel, and the run's of each buffer.
  std::multimap<std::vector<unsigned>, RunKind> kinds;
};

/// The first and the last step of each run that starts by writing a large
/// temporary, and ends by reading one.
std::set<std::pair<unsigned, unsigned>> RunChooser::findSpans() const {
  std::vector<StepRuns::Handover> large;
  for (const StepRuns::Handover &handover : table.runs.handovers)
    if (outgrowsCache(resolved.bufferBytes[handover.buffer],
                      machine.jit.target(), machine.workers->count()))
      large.push_back(handover);
  std::set<std::pair<unsigned, unsigned>> spans;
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
      const std::optional<GroupSchedule> &schedule = candidate.kind->schedule;
      if (!schedule || schedule->gain + gains[span->second + 1] <= gains[step])
        continue;
      gains[step] = schedule->gain + gains[span->second + 1];
      choices[step] = std::move(candidate);
    }
  }

  std::vector<TiledRun> runs;
  for (size_t step = 0; step < choices.size(); ++step) {
    if (!choices[step])
      continue;
    auto &[run, kind] = *choices[step];
    if (!kind->launch)
      kind->launch =
          machine.jit.compile(kind->run, *kind->schedule, kind->panels);
    run.launch = kind->launch;
    for (const TileCut::Link &link : kind->schedule->cut.links)
      if (kind->run.buffers[link.buffer].isLocal)
        run.locals.push_back(run.buffers[link.buffer]);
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
