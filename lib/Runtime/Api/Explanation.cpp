#include "Runtime/Api/Explanation.h"

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Describe.h"
#include "Core/Plan/Groups.h"
#include "Runtime/Execution/Tensors.h"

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

void printRemark(std::ostream &stream, const Remark &remark) {
  stream << "  " << remark.name << (remark.made ? "" : " declined") << " at "
         << remark.location << '\n';
  std::vector<std::string> words;
  std::istringstream reason(remark.reason);
  for (std::string word; reason >> word;)
    words.push_back(word);
  printWrapped(stream, "    ", words, "");
}

class KernelPrinter {
public:
  KernelPrinter(std::ostream &stream, const Plan &plan)
      : stream(stream), plan(plan), names(plan.buffers.size()) {
    for (size_t buffer = 0; buffer < names.size(); ++buffer)
      names[buffer] = plan.buffers[buffer].role == Buffer::Role::Literal
                          ? "literal"
                          : "temporary " + std::to_string(buffer);
    for (size_t index = 0; index < plan.arguments.size(); ++index)
      names[plan.arguments[index]] = "argument " + std::to_string(index);
    for (size_t index = 0; index < plan.results.size(); ++index)
      names[plan.results[index]] = "result " + std::to_string(index);
    for (const StepGroup &group : plan.groups)
      for (const StepGroup::View &view : group.views)
        names[view.buffer] = "rows of " + names[view.whole];
  }

  /// The steps that run once, or those that do not.
  void printSteps(std::string_view title, bool once) const {
    size_t count = std::ranges::count(plan.steps, once, &Step::once);
    if (count == 0 && once)
      return;
    stream << title << ": " << count << '\n';
    size_t number = 0;
    std::string margin = "  ";
    walkSteps(
        plan,
        [&](const StepGroup &group) {
          if (!once)
            printGroup(margin, group);
          margin += "  ";
        },
        [&](unsigned step) {
          if (plan.steps[step].once == once)
            printStep(margin, number++, plan.steps[step]);
        },
        [&](const StepGroup &) { margin.resize(margin.size() - 2); });
    stream << '\n';
  }

private:
  void printGroup(const std::string &margin, const StepGroup &group) const {
    const auto &condition = group.condition;
    bool isBranch = condition && group.count == 1;
    stream << margin << (isBranch ? "branch" : "loop");
    if (group.count && !isBranch)
      stream << " of " << formatShape({&*group.count, 1}) << " iterations";
    if (condition)
      stream << (isBranch ? " if " : " while ") << names[condition->buffer]
             << (condition->expected ? " is true" : " is false");
    stream << (group.location.empty() ? "" : " at ") << group.location << '\n';
    std::vector<std::string> carries;
    carries.reserve(group.carries.size());
    for (auto [state, next] : group.carries)
      carries.push_back(names[next] + " to " + names[state]);
    printWrapped(stream, margin + "  carries ", carries, ",");
  }

  void printStep(const std::string &margin, size_t number,
                 const Step &step) const {
    const Kernel &kernel = step.kernel;
    std::span<const Size> loops = kernel.loops;
    stream << margin << "kernel " << number << ": " << nameOf(kernel.kind())
           << ' '
           << formatShape(loops.first(loops.size() - kernel.reducedAxes));
    if (kernel.reducedAxes)
      stream << " over " << formatShape(loops.last(kernel.reducedAxes));
    stream << (step.location.empty() ? "" : " at ") << step.location << '\n';

    std::vector<unsigned> read;
    for (const Access *access : readsOf(kernel))
      read.push_back(access->buffer);
    printWrapped(stream, margin + "  absorbed  ", step.absorbed, ",");
    printWrapped(stream, margin + "  reads     ", describe(read), ",");
    printWrapped(stream, margin + "  writes    ",
                 describe(buffersWrittenBy(kernel)), ",");
  }

  std::vector<std::string> describe(std::vector<unsigned> buffers) const {
    std::ranges::sort(buffers);
    buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
    std::vector<std::string> descriptions;
    for (unsigned number : buffers) {
      const Buffer &buffer = plan.buffers[number];
      std::string layout = nameOf(buffer.layout);
      descriptions.push_back(
          names[number] + " (" +
          typeName(buffer.shape, buffer.type, buffer.signless) +
          (layout.empty() ? "" : " ") + layout + ")");
    }
    return descriptions;
  }

  std::ostream &stream;
  const Plan &plan;
  std::vector<std::string> names;
};

} // namespace

std::string elementTypeName(ElementType type, bool signless) {
  switch (type) {
  case ElementType::E4M3:
    return "f8E4M3FN";
  case ElementType::E5M2:
    return "f8E5M2";
  case ElementType::Bool:
    return "i1";
  default:
    if (isFloat(type))
      return std::string(nameOf(type));
    std::string_view sign = signless ? "" : isSignedInteger(type) ? "s" : "u";
    return std::string(sign) + "i" + std::to_string(bitWidth(type));
  }
}

void explain(std::ostream &stream, const Module &module) {
  if (!module.remarks.empty()) {
    stream << "Remarks\n";
    for (const Remark &remark : module.remarks)
      printRemark(stream, remark);
    stream << '\n';
  }
  // The reference target has only a signature.
  if (module.plan.steps.empty())
    return;
  KernelPrinter kernels(stream, module.plan);
  kernels.printSteps("Kernels that run once, on constants", /*once=*/true);
  kernels.printSteps("Kernels in each call", /*once=*/false);
}

} // namespace postfuse::runtime
