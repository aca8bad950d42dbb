#include "Core/Plan/StepRuns.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Arena.h"
#include "Core/Plan/Describe.h"
#include "Core/Plan/Groups.h"

#include <algorithm>

namespace postfuse {

StepRuns::StepRuns(const Plan &plan) : numbers(plan.buffers.size()) {
  for (const Buffer &buffer : plan.buffers)
    roles.push_back(buffer.role);
  std::vector<unsigned> counted;
  unsigned depth = 0;
  walkSteps(
      plan, [&](const StepGroup &) { ++depth; },
      [&](unsigned step) {
        counted.push_back(groupedBefore.size() - 1);
        if (!plan.steps[step].once)
          groupedBefore.push_back(groupedBefore.back() + (depth != 0));
      },
      [&](const StepGroup &) { --depth; });
  for (const auto &[buffer, firstStep, lastStep] : findLifetimes(plan)) {
    const unsigned first = counted[firstStep], last = counted[lastStep];
    if (first == last || last - first >= mostSteps || !isStraight(first, last))
      continue;
    numbers[buffer] = handovers.size();
    handovers.push_back({buffer, first, last});
  }
}

std::vector<StepRun::Operand>
StepRuns::describe(std::span<const unsigned> buffers, unsigned first,
                   unsigned last) const {
  std::vector<StepRun::Operand> operands;
  for (const unsigned buffer : buffers) {
    const std::optional<unsigned> number = numbers[buffer];
    operands.push_back({roles[buffer], number &&
                                           handovers[*number].first >= first &&
                                           handovers[*number].last <= last});
  }
  return operands;
}

unsigned numberAmong(std::vector<unsigned> &buffers, unsigned buffer) {
  const unsigned number = std::ranges::find(buffers, buffer) - buffers.begin();
  if (number == buffers.size())
    buffers.push_back(buffer);
  return number;
}

std::vector<Remark> remarkOnTiles(const Plan &plan) {
  // Anything smaller stays in the cache by itself.
  constexpr int64_t leastElements = 1 << 17;
  std::vector<const Step *> steps;
  for (const Step &step : plan.steps)
    if (!step.once)
      steps.push_back(&step);
  const StepRuns runs(plan);
  const auto cut = [&](unsigned first, unsigned last) {
    StepRun run;
    std::vector<unsigned> buffers;
    for (unsigned step = first; step <= last; ++step)
      forEachBufferNumber(
          run.kernels.emplace_back(steps[step]->kernel),
          [&](unsigned &buffer) { buffer = numberAmong(buffers, buffer); });
    run.buffers = runs.describe(buffers, first, last);
    return findTileCuts(run);
  };
  const auto nameOfStep = [&](unsigned step) {
    return std::string(nameOf(steps[step]->kernel.kind()));
  };

  std::vector<Remark> remarks;
  // The run so far, which is empty while `end` is `begin`.
  unsigned begin = 0, end = 0;
  for (const auto &[buffer, first, last] : runs.handovers) {
    const Size &elements = plan.buffers[buffer].footprint;
    if ((elements.isConstant() && elements.constant() < leastElements) ||
        last < end)
      continue;
    const bool extends = first < end && last - begin < StepRuns::mostSteps &&
                         !cut(begin, last).found.empty();
    const TileCuts cuts = extends ? TileCuts() : cut(first, last);
    const bool isMade = extends || !cuts.found.empty();
    if (isMade)
      begin = extends ? begin : first, end = last + 1;
    remarks.push_back(
        {isMade, "tile-by-tile", steps[last]->location,
         "the " + nameOfStep(last) +
             (isMade ? " can run tile by tile with the "
                     : " needs the whole result of the ") +
             nameOfStep(first) + " before it" +
             (isMade ? ", and on the CPU does so once the tensor between them "
                       "outgrows the cache"
                     : ": " + std::string(cuts.obstacle))});
  }
  return remarks;
}

} // namespace postfuse
