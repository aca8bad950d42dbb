// The explanation that fits on a screen.

#include "Core/Plan/Describe.h"
#include "Core/Plan/Groups.h"
#include "Runtime/Explanation/Explanation.h"
#include "Runtime/Explanation/Words.h"

#include <algorithm>
#include <functional>
#include <iomanip>
#include <set>
#include <sstream>
#include <utility>

namespace postfuse::runtime {
namespace {

constexpr size_t screenLines = 40;
constexpr size_t screenColumns = 110;
constexpr size_t mostCauses = 5;
constexpr size_t mostMadeKinds = 4;

using Lines = std::vector<std::string>;

/// A line with a count in front. What is too long is cut, between characters.
std::string counted(size_t count, const std::string &text) {
  constexpr int countColumns = 5;
  std::ostringstream stream;
  stream << std::setw(countColumns)
         << (count ? std::to_string(count) + "x" : "") << ' '
         << onOneLine(text);
  std::string line = std::move(stream).str();
  if (line.size() <= screenColumns)
    return line;
  size_t end = screenColumns - 3;
  while (end > 0 && (line[end] & 0xC0) == 0x80)
    --end;
  return line.substr(0, end) + "...";
}

/// Items that are alike, in the order in which each first appeared.
template <typename Item> class Tally {
public:
  using Entry = std::vector<Item>;

  void add(const std::string &key, Item item) {
    auto [position, isNew] = positions.try_emplace(key, entries.size());
    if (isNew)
      entries.emplace_back();
    entries[position->second].push_back(std::move(item));
  }

  /// Keeps the `most` first by `rank` in their order, and counts the items of
  /// the others.
  size_t keep(size_t most, auto rank) {
    std::vector<Entry *> ranked;
    ranked.reserve(entries.size());
    for (Entry &entry : entries)
      ranked.push_back(&entry);
    std::ranges::stable_sort(ranked, std::greater(),
                             [&](Entry *entry) { return rank(*entry); });
    size_t dropped = 0;
    for (Entry *entry :
         std::span(ranked).subspan(std::min(most, ranked.size())))
      dropped += std::exchange(*entry, {}).size();
    std::erase_if(entries, std::mem_fn(&Entry::empty));
    positions.clear();
    return dropped;
  }

  std::vector<Entry> entries;

private:
  std::map<std::string, size_t> positions;
};

struct Launched {
  const Step *step;
  /// As the listing counts it.
  size_t number;
  /// Such as ` in a loop of ? iterations`.
  std::string context;
};

Tally<Launched> tallyKernels(const Plan &plan, bool heedsExtents) {
  Tally<Launched> tally;
  PlanWords words(plan);
  std::vector<std::string> contexts = {""};
  size_t number = 0;
  walkSteps(
      plan,
      [&](const StepGroup &group) {
        // Each group's condition has a name of its own.
        std::string text = words.describe(group);
        contexts.push_back(" in a " + text.substr(0, group.condition
                                                         ? text.find(' ')
                                                         : std::string::npos));
      },
      [&](unsigned index) {
        const Step &step = plan.steps[index];
        if (step.once)
          return;
        tally.add(std::string(nameOf(step.kernel.kind())) + contexts.back() +
                      listOps(step.absorbed) +
                      (heedsExtents ? describeLoops(step.kernel) : ""),
                  {&step, number++, contexts.back()});
      },
      [&](const StepGroup &) { contexts.pop_back(); });
  return tally;
}

Lines summarizeKernels(const Plan &plan, size_t room) {
  Tally<Launched> tally = tallyKernels(plan, /*heedsExtents=*/true);
  size_t once = std::ranges::count(plan.steps, true, &Step::once);
  Lines lines = {
      "Kernels in each call: " + std::to_string(plan.steps.size() - once) +
      ", of which " + std::to_string(tally.entries.size()) + " distinct" +
      (once ? "; " + std::to_string(once) + " more run once, on constants"
            : "")};
  if (tally.entries.size() + 1 > room)
    tally = tallyKernels(plan, /*heedsExtents=*/false);
  size_t dropped = 0;
  if (tally.entries.size() + 1 > room)
    dropped = tally.keep(room - 2, [](const auto &alike) {
      return std::pair(alike[0].step->kernel.contraction.has_value(),
                       alike.size());
    });

  for (const std::vector<Launched> &alike : tally.entries) {
    const auto &[step, number, context] = alike.front();
    std::set<std::string> shapes;
    for (const Launched &launched : alike)
      shapes.insert(describeLoops(launched.step->kernel));
    std::ostringstream text;
    text << "kernel " << number << ": " << nameOf(step->kernel.kind()) << ' ';
    if (shapes.size() == 1)
      text << *shapes.begin();
    else
      text << "of " << shapes.size() << " shapes";
    text << context << ": " << listOps(step->absorbed);
    lines.push_back(counted(alike.size(), text.str()));
  }
  if (dropped)
    lines.push_back(counted(dropped, "others"));
  return lines;
}

bool isAboutFusion(const Remark &remark) {
  return remark.name.starts_with("fuse");
}

/// A reason may name its ops before a colon, and its cause after it.
std::pair<std::string, std::string> splitReason(const Remark &remark) {
  size_t colon = remark.reason.find(": ");
  if (colon == std::string::npos)
    return {remark.name, remark.reason};
  return {remark.reason.substr(0, colon), remark.reason.substr(colon + 2)};
}

Lines summarizeDeclined(std::span<const Remark> remarks) {
  Tally<const Remark *> tally;
  for (const Remark &remark : remarks)
    if (!remark.made)
      tally.add(remark.name + splitReason(remark).second, &remark);
  if (tally.entries.empty())
    return {};
  auto rank = [](const auto &alike) {
    return std::pair(isAboutFusion(*alike.front()), alike.size());
  };
  size_t dropped = tally.keep(mostCauses, rank);
  std::ranges::stable_sort(tally.entries, std::greater(), rank);

  Lines lines = {"", "What did not fuse or was not rewritten, and why"};
  for (const std::vector<const Remark *> &alike : tally.entries) {
    const Remark &first = *alike.front();
    auto [subject, cause] = splitReason(first);
    if (!first.location.empty())
      subject += " at " + first.location;
    lines.push_back(counted(alike.size(), cause));
    lines.push_back(counted(0, "  first: " + subject));
  }
  if (dropped)
    lines.push_back(counted(dropped, "for other reasons"));
  return lines;
}

/// The kernels show the fusions, so these are the other rewrites.
Lines summarizeMade(std::span<const Remark> remarks) {
  Tally<const Remark *> tally;
  for (const Remark &remark : remarks)
    if (remark.made && !isAboutFusion(remark))
      tally.add(remark.name, &remark);
  if (tally.entries.empty())
    return {};
  // The last passes have most to say about how the kernels run.
  std::ranges::reverse(tally.entries);
  Lines lines = {"", "Rewrites"};
  std::string others;
  size_t otherCount = 0;
  for (size_t shown = 0; const auto &alike : tally.entries) {
    const Remark &first = *alike.front();
    if (++shown < mostMadeKinds || tally.entries.size() == mostMadeKinds) {
      lines.push_back(counted(alike.size(), first.name + ": " + first.reason));
      continue;
    }
    others += (others.empty() ? "" : ", ") + first.name;
    otherCount += alike.size();
  }
  if (otherCount)
    lines.push_back(counted(otherCount, others));
  return lines;
}

} // namespace

void writeScreen(std::ostream &stream, const Module &module,
                 std::string_view ops) {
  for (std::string_view shown : {ops, std::string_view()}) {
    std::ostringstream listing;
    writeListing(listing, module, shown);
    if (std::ranges::count(listing.view(), '\n') <= ptrdiff_t{screenLines}) {
      stream << listing.view();
      return;
    }
  }

  Lines rest = summarizeDeclined(module.remarks);
  std::ranges::move(summarizeMade(module.remarks), std::back_inserter(rest));
  rest.insert(rest.end(),
              {"", "For all of it: --explain-all or explain(full=True). As a "
                   "picture: --html or explain_html()."});
  if (!module.plan.steps.empty())
    for (const std::string &line :
         summarizeKernels(module.plan, screenLines - rest.size()))
      stream << line << '\n';
  for (const std::string &line : rest)
    stream << line << '\n';
}

} // namespace postfuse::runtime
