// The page is a fixed script and the plan as JSON. The script draws the graph,
// and treats each string as text.

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Describe.h"
#include "Core/Plan/Groups.h"
#include "Runtime/Execution/Profile.h"
#include "Runtime/Explanation/Explanation.h"
#include "Runtime/Explanation/Words.h"

#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

namespace postfuse::runtime {
namespace {

using Json = nlohmann::json;

constexpr std::string_view pageText =
#include "Page.inc"
    ;

/// Appends the kernels that each call of `plan` launches.
void addKernels(Json &kernels, const Plan &plan, const KernelTimes &times) {
  std::map<KernelTimes::Key, int> twins;
  for (const Step &step : plan.steps)
    twins[KernelTimes::keyOf(step)] += !step.once;

  // A view stands for the buffer that it lies in.
  std::map<unsigned, unsigned> wholes;
  auto wholeOf = [&](unsigned buffer) {
    auto found = wholes.find(buffer);
    return found == wholes.end() ? buffer : found->second;
  };
  std::map<unsigned, std::set<size_t>> writers;
  PlanWords words(plan);
  std::vector<std::string> groups;

  auto enter = [&](const StepGroup &group) {
    groups.push_back(words.describe(group));
    for (const StepGroup::View &view : group.views)
      wholes[view.buffer] = wholeOf(view.whole);
  };
  auto leave = [&](const StepGroup &group) {
    groups.pop_back();
    for (auto [state, next] : group.carries)
      writers[state].insert(writers[next].begin(), writers[next].end());
  };
  auto visit = [&](unsigned index) {
    const Step &step = plan.steps[index];
    if (step.once)
      return;
    std::set<size_t> producers;
    forEachRead(step.kernel, [&](const Access &access) {
      const std::set<size_t> &found = writers[wholeOf(access.buffer)];
      producers.insert(found.begin(), found.end());
    });
    for (unsigned buffer : buffersWrittenBy(step.kernel))
      writers[wholeOf(buffer)].insert(kernels.size());
    kernels.push_back({{"kind", nameOf(step.kernel.kind())},
                       {"loops", describeLoops(step.kernel)},
                       {"ops", step.absorbed},
                       {"location", step.location},
                       {"groups", groups},
                       {"producers", producers},
                       {"reads", words.describeReads(step.kernel)},
                       {"writes", words.describeWrites(step.kernel)}});
    KernelTimes::Key key = KernelTimes::keyOf(step);
    if (std::optional<double> seconds = times.findSeconds(key))
      kernels.back()["us"] = *seconds * 1e6 / twins[key];
  };
  walkSteps(plan, enter, visit, leave);
}

} // namespace

KernelTimes::Key KernelTimes::keyOf(const Step &step) {
  return {step.location, std::string(nameOf(step.kernel.kind())),
          step.absorbed};
}

KernelTimes::KernelTimes(const Profile &profile) {
  // The trace may end before the profile does. So it only says how the time of
  // a group divides among its locations.
  std::map<const KernelGroup *, std::map<std::string, double>> traced;
  for (const auto &[subject, start, end] : profile.events())
    if (const auto *step = std::get_if<const Profile::TracedStep *>(&subject))
      traced[(*step)->group][(*step)->location] += end - start;

  const double calls =
      std::max<int64_t>(profile.countOf(Profile::Activity::Run), 1);
  for (const auto &[group, locations] : traced) {
    double whole = 0;
    for (const auto &[location, part] : locations)
      whole += part;
    for (const auto &[location, part] : locations)
      seconds[{location, group->kind, group->absorbed}] +=
          whole > 0 ? group->seconds / calls * part / whole : 0;
  }
}

std::optional<double> KernelTimes::findSeconds(const Key &key) const {
  auto found = seconds.find(key);
  return found == seconds.end() ? std::nullopt : std::optional(found->second);
}

void writePage(std::ostream &stream, std::span<const Module *const> modules,
               const KernelTimes &times) {
  Json kernels = Json::array();
  Json remarks = Json::array();
  size_t once = 0;
  for (const Module *module : modules) {
    addKernels(kernels, module->plan, times);
    once += std::ranges::count(module->plan.steps, true, &Step::once);
    for (const Remark &remark : module->remarks)
      remarks.push_back({{"name", remark.name},
                         {"made", remark.made},
                         {"location", remark.location},
                         {"reason", remark.reason}});
  }
  const Json data = {{"name", modules.front()->plan.name},
                     {"kernels", std::move(kernels)},
                     {"once", once},
                     {"remarks", std::move(remarks)}};

  constexpr std::string_view slot = "{{data}}";
  const size_t at = pageText.find(slot);
  stream << pageText.substr(0, at);
  // Names need not be valid UTF-8. Without a `<`, none can end the element.
  for (char letter : data.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true,
                               Json::error_handler_t::replace)) {
    if (letter == '<')
      stream << "\\u003c";
    else
      stream << letter;
  }
  stream << pageText.substr(at + slot.size());
}

} // namespace postfuse::runtime
