#include "Runtime/Vulkan/Launches.h"

#include "Core/Plan/Accesses.h"
#include "Core/Support/Error.h"
#include "Runtime/Execution/KernelTable.h"

#include <algorithm>
#include <utility>

namespace postfuse::vulkan {

/// Equal kernels may still differ in the steps that their shaders absorb.
static bool areChosenAlike(std::span<const DeviceVariant> left,
                           std::span<const DeviceVariant> right) {
  auto whatDecides = [](const DeviceVariant &variant) {
    return std::tie(variant.needs, variant.assumptions, variant.grid,
                    variant.split, variant.rounds);
  };
  return std::ranges::equal(left, right, {}, whatDecides, whatDecides);
}

StepKinds::StepKinds(const Module &module, Pipelines &pipelines, bool once)
    : module(module), pipelines(pipelines) {
  const Plan &plan = module.plan;
  auto addKind = [&](unsigned step) -> unsigned {
    firsts.push_back(step);
    return firsts.size() - 1;
  };
  if (once) {
    for (unsigned step = 0; step < plan.steps.size(); ++step)
      if (plan.steps[step].once)
        members.push_back({step, addKind(step)});
    return;
  }
  KernelTable table(plan);
  lifetimes = table.lifetimes;
  std::vector<std::vector<unsigned>> kindsOfKernel(table.kernels.size());
  for (const KernelTable::Use &use : table.uses) {
    std::vector<unsigned> &known = kindsOfKernel[use.kernel];
    auto found = std::ranges::find_if(known, [&](unsigned kind) {
      return areChosenAlike(module.deviceCode[firsts[kind]],
                            module.deviceCode[use.step]);
    });
    if (found == known.end())
      found = known.insert(found, addKind(use.step));
    members.push_back({use.step, *found});
  }
}

std::shared_ptr<const Launches>
StepKinds::launchesFor(std::vector<Choice> choices) {
  {
    std::scoped_lock lock(mutex);
    std::erase_if(inUse, [](const auto &each) { return each.expired(); });
    for (const auto &each : inUse)
      if (auto known = each.lock(); known && known->choices == choices)
        return known;
  }
  // Outside the lock, so that no other shape waits for these pipelines.
  auto made = std::make_shared<const Launches>(*this, std::move(choices));
  std::scoped_lock lock(mutex);
  inUse.push_back(made);
  return made;
}

static std::vector<Operand> operandsOf(const Kernel &kernel) {
  std::vector<Operand> operands;
  forEachRead(kernel, [&](const Access &read) {
    operands.push_back({read.buffer, /*isWritten=*/false});
  });
  for (const ClearedBytes &cleared : kernel.cleared)
    operands.push_back({cleared.buffer, /*isWritten=*/true});
  for (unsigned store = 0; store < kernel.stores.size(); ++store)
    operands.push_back(
        {kernel.stores[store].access.buffer, /*isWritten=*/true, store});
  return operands;
}

Launches::Launches(const StepKinds &kinds, std::vector<Choice> chosen)
    : choices(std::move(chosen)), lifetimes(kinds.lifetimes) {
  for (auto [number, kind] : kinds.members) {
    const Step &step = kinds.module.plan.steps[number];
    all.push_back(
        {.kernel = &step.kernel,
         .variant = &kinds.module.deviceCode[number][choices[kind].variant],
         .operands = operandsOf(step.kernel),
         .kind = kind,
         .step = step.once ? std::nullopt : std::optional(number),
         .isPlainCopy = isPlainCopy(step.kernel)});
    absorbEarlier();
  }
  adjustLifetimes();

  std::vector<Launch *> dispatched;
  std::vector<const DeviceVariant *> variants;
  for (Launch &launch : all) {
    if (launch.kernel && !choices[launch.kind].isEmpty) {
      dispatched.push_back(&launch);
      variants.push_back(launch.variant);
    }
  }
  auto next = dispatched.begin();
  for (const Pipeline *pipeline : kinds.pipelines.of(variants))
    (*next++)->pipeline = pipeline;
}

void Launches::absorbEarlier() {
  Launch &last = all.back();
  size_t count = last.variant->absorbedSteps;
  if (count == 0)
    return;
  if (count >= all.size())
    fail("shader '", last.variant->name, "' absorbs ", count, " steps, but ",
         all.size() - 1, " come before it");
  for (Launch &absorbed : std::span(all).last(count + 1).first(count)) {
    for (const Operand &operand : std::exchange(absorbed.operands, {})) {
      (operand.isWritten ? unstored : readLate).insert(operand.buffer);
      last.operands.push_back(operand);
    }
    absorbed.kernel = nullptr;
  }
  std::erase_if(last.operands, [&](const Operand &operand) {
    return unstored.contains(operand.buffer);
  });
}

void Launches::adjustLifetimes() {
  std::erase_if(lifetimes, [&](const Lifetime &lifetime) {
    return unstored.contains(lifetime.buffer);
  });
  std::map<unsigned, unsigned> lastLateRead;
  for (const Launch &launch : all)
    if (launch.variant->absorbedSteps && launch.step)
      for (const Operand &operand : launch.operands)
        lastLateRead[operand.buffer] = *launch.step;
  for (Lifetime &lifetime : lifetimes)
    if (auto found = lastLateRead.find(lifetime.buffer);
        found != lastLateRead.end())
      lifetime.last = std::max(lifetime.last, found->second);
}

} // namespace postfuse::vulkan
