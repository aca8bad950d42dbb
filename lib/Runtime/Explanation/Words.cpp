#include "Runtime/Explanation/Words.h"

#include "Core/Plan/Accesses.h"
#include "Runtime/Execution/Tensors.h"

#include <algorithm>
#include <map>

namespace postfuse::runtime {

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

std::string describeLoops(const Kernel &kernel) {
  std::span<const Size> loops = kernel.loops;
  std::string text =
      formatShape(loops.first(loops.size() - kernel.reducedAxes));
  if (kernel.reducedAxes)
    text += " over " + formatShape(loops.last(kernel.reducedAxes));
  return text;
}

std::string listOps(std::span<const std::string> ops) {
  std::map<std::string_view, size_t> counts;
  for (const std::string &op : ops)
    ++counts[op];
  std::string text;
  for (const std::string &op : ops)
    if (auto first = counts.extract(op)) {
      text += (text.empty() ? "" : ", ") + op;
      if (first.mapped() > 1)
        text += " (" + std::to_string(first.mapped()) + ")";
    }
  return text;
}

std::string onOneLine(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

PlanWords::PlanWords(const Plan &plan)
    : plan(plan), names(plan.buffers.size()) {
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

std::vector<std::string> PlanWords::describeReads(const Kernel &kernel) const {
  std::vector<unsigned> read;
  forEachRead(kernel,
              [&](const Access &access) { read.push_back(access.buffer); });
  return describe(std::move(read));
}

std::vector<std::string> PlanWords::describeWrites(const Kernel &kernel) const {
  return describe(buffersWrittenBy(kernel));
}

std::string PlanWords::describe(const StepGroup &group) const {
  const auto &condition = group.condition;
  bool isBranch = condition && group.count == 1;
  std::string text = isBranch ? "branch" : "loop";
  if (group.count && !isBranch)
    text += " of " + formatShape({&*group.count, 1}) + " iterations";
  if (condition)
    text += (isBranch ? " if " : " while ") + names[condition->buffer] +
            (condition->expected ? " is true" : " is false");
  return text;
}

std::vector<std::string>
PlanWords::describeCarries(const StepGroup &group) const {
  std::vector<std::string> carries;
  carries.reserve(group.carries.size());
  for (auto [state, next] : group.carries)
    carries.push_back(names[next] + " to " + names[state]);
  return carries;
}

std::vector<std::string>
PlanWords::describe(std::vector<unsigned> buffers) const {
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

} // namespace postfuse::runtime
