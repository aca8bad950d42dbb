#include "Core/Plan/Describe.h"
#include "Core/Plan/Groups.h"
#include "Runtime/Explanation/Explanation.h"
#include "Runtime/Explanation/Words.h"

#include <algorithm>
#include <sstream>

namespace postfuse::runtime {
namespace {

/// Prints `items` after `lead`, and breaks lines between them under the first.
void printWrapped(std::ostream &stream, std::string_view lead,
                  std::span<const std::string> items,
                  std::string_view separator) {
  constexpr size_t lineColumns = 80;
  if (items.empty())
    return;
  stream << lead << items.front();
  size_t column = lead.size() + items.front().size();
  for (const std::string &item : items.subspan(1)) {
    stream << separator;
    column += separator.size() + 1 + item.size();
    if (column + separator.size() > lineColumns) {
      stream << '\n' << std::string(lead.size() - 1, ' ');
      column = lead.size() + item.size();
    }
    stream << ' ' << item;
  }
  stream << '\n';
}

/// Ends a line that is about something at `location`.
std::string endAt(const std::string &location) {
  return (location.empty() ? "" : " at ") + onOneLine(location) + '\n';
}

void printRemarks(std::ostream &stream, std::string_view title,
                  std::span<const Remark> remarks, bool made) {
  if (std::ranges::count(remarks, made, &Remark::made) == 0)
    return;
  stream << title << '\n';
  for (const Remark &remark : remarks) {
    if (remark.made != made)
      continue;
    stream << "  " << onOneLine(remark.name) << (made ? "" : " declined")
           << endAt(remark.location);
    std::vector<std::string> words;
    std::istringstream reason(onOneLine(remark.reason));
    for (std::string word; reason >> word;)
      words.push_back(word);
    printWrapped(stream, "    ", words, "");
  }
  stream << '\n';
}

/// The steps that run once, or those that do not.
void printSteps(std::ostream &stream, std::string_view title, const Plan &plan,
                bool once) {
  size_t count = std::ranges::count(plan.steps, once, &Step::once);
  if (count == 0 && once)
    return;
  stream << title << ": " << count << '\n';
  PlanWords words(plan);
  size_t number = 0;
  std::string margin = "  ";
  auto printList = [&](const char *lead, std::span<const std::string> items) {
    printWrapped(stream, margin + lead, items, ",");
  };
  walkSteps(
      plan,
      [&](const StepGroup &group) {
        if (!once) {
          stream << margin << words.describe(group) << endAt(group.location);
          printList("  carries ", words.describeCarries(group));
        }
        margin += "  ";
      },
      [&](unsigned index) {
        const Step &step = plan.steps[index];
        if (step.once != once)
          return;
        stream << margin << "kernel " << number++ << ": "
               << nameOf(step.kernel.kind()) << ' '
               << describeLoops(step.kernel) << endAt(step.location);
        printList("  absorbed  ", step.absorbed);
        printList("  reads     ", words.describeReads(step.kernel));
        printList("  writes    ", words.describeWrites(step.kernel));
      },
      [&](const StepGroup &) { margin.resize(margin.size() - 2); });
  stream << '\n';
}

} // namespace

void writeListing(std::ostream &stream, const Module &module,
                  std::string_view ops) {
  // The reference target has only a signature.
  if (!module.plan.steps.empty()) {
    printSteps(stream, "Kernels in each call", module.plan, /*once=*/false);
    printSteps(stream, "Kernels that run once, on constants", module.plan,
               /*once=*/true);
  }
  printRemarks(stream, "Declined", module.remarks, /*made=*/false);
  printRemarks(stream, "Remarks", module.remarks, /*made=*/true);
  if (ops.empty())
    return;
  stream << "Ops that went in\n";
  std::istringstream lines{std::string(ops)};
  for (std::string line; std::getline(lines, line);)
    stream << "  " << line << '\n';
  stream << '\n';
}

} // namespace postfuse::runtime
