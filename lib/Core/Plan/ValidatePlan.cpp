#include "Core/Plan/Validate.h"

#include "Core/Index/Padding.h"
#include "Core/Plan/Checks.h"
#include "Core/Plan/Groups.h"
#include "Core/Plan/Symbols.h"

#include <algorithm>
#include <set>

namespace postfuse {
namespace {

using namespace checks;
using Role = Buffer::Role;

/// Runs `check` on each item, and says in its errors which one failed.
template <typename Item>
void checkEach(const std::vector<Item> &items, std::string_view noun,
               auto check) {
  for (size_t index = 0; index < items.size(); ++index) {
    try {
      check(items[index], index);
    } catch (const Error &error) {
      fail(noun, ' ', index, ": ", error.what());
    }
  }
}

void checkLayout(const Layout &layout, size_t rank, size_t symbolCount) {
  if (!layout.strides.empty()) {
    if (layout.strides.size() != rank || !layout.order.empty() ||
        !layout.blocks.empty())
      fail("expected ", rank, " strides with no order and no blocks, got ",
           layout.strides.size());
    for (const Size &stride : layout.strides)
      checkCount(stride, symbolCount, "a stride");
  }
  std::vector<unsigned> axes = layout.order;
  std::ranges::sort(axes);
  if (!axes.empty() && (axes.size() != rank || axes.back() >= rank ||
                        std::ranges::adjacent_find(axes) != axes.end()))
    fail("expected a layout that names each of ", rank, " axes once");
  Size elements = 1;
  for (const Layout::Block &block : layout.blocks) {
    checkIndex(block.axis, rank, "axes");
    if (block.extent < 1)
      fail("expected a block of at least one element, got ", block.extent);
    elements = elements * block.extent; // Throws if the blocks overflow.
  }
}

void checkBuffer(const Buffer &buffer, size_t symbolCount) {
  checkEnum(buffer.role, Role::Flag, "roles");
  checkElementType(buffer.type);
  bool isLiteral = buffer.role == Role::Literal;
  if (isLiteral)
    symbolCount = 0;
  for (const Size &extent : buffer.shape)
    checkCount(extent, symbolCount, "an extent");
  checkCount(buffer.footprint, symbolCount, "a footprint");
  checkLayout(buffer.layout, buffer.shape.size(), symbolCount);

  if (std::ranges::all_of(buffer.shape, &Size::isConstant)) {
    Size needed =
        buffer.layout.footprint(paddedShape(buffer.layout, buffer.shape));
    if (!needed.isAtMost(buffer.footprint))
      fail("expected a footprint of ", needed.str(), " elements, got ",
           buffer.footprint.str());
  }
  if (isLiteral) {
    int64_t bits = (buffer.footprint * bitWidth(buffer.type) + 7).constant();
    if (std::ssize(buffer.literal.bytes) != bits / 8)
      fail("expected a literal of ", bits / 8, " bytes, got ",
           buffer.literal.bytes.size());
  }
  if (buffer.role == Role::Flag &&
      (buffer.type != ElementType::S64 || buffer.footprint != flagElements))
    fail("expected a flag of ", flagElements, " s64 elements, got ",
         buffer.footprint.str(), ' ', nameOf(buffer.type));
  if (isLiteral ? !buffer.constant
                : buffer.role == Role::Result && buffer.constant)
    fail("expected a literal to be constant, and a result not to be");
  if (buffer.role == Role::View && buffer.constant)
    fail("expected a view not to be constant");
}

/// Checks that `numbers` lists each buffer of `role` once.
void checkSignature(const Plan &plan, std::span<const unsigned> numbers,
                    Role role, std::string_view things) {
  std::vector<bool> listed(plan.buffers.size());
  for (unsigned number : numbers) {
    checkIndex(number, plan.buffers.size(), "buffers");
    if (plan.buffers[number].role != role || listed[number])
      fail("expected distinct ", things, ", got buffer ", number);
    listed[number] = true;
  }
  size_t count = std::ranges::count(plan.buffers, role, &Buffer::role);
  if (count != numbers.size())
    fail("expected ", count, ' ', things, " in the signature, got ",
         numbers.size());
}

void checkSymbol(const Plan &plan, const Symbol &symbol, size_t index) {
  if (const auto *extent = std::get_if<ArgumentExtent>(&symbol)) {
    checkIndex(extent->argument, plan.arguments.size(), "arguments");
    const Buffer &argument = plan.buffers[plan.arguments[extent->argument]];
    checkIndex(extent->axis, argument.shape.size(), "axes");
    return;
  }
  if (const auto *value = std::get_if<ArgumentValue>(&symbol)) {
    checkIndex(value->argument, plan.arguments.size(), "arguments");
    checkCount(value->element, 0, "the number of an element");
    const Buffer &argument = plan.buffers[plan.arguments[value->argument]];
    if (isFloat(argument.type) || bitWidth(argument.type) < 8 ||
        !argument.layout.isRowMajor())
      fail("expected the value of an argument that holds integers in row-major "
           "order, got one of ",
           nameOf(argument.type));
    return;
  }
  if (const auto *stride = std::get_if<TensorStride>(&symbol)) {
    checkIndex(stride->number,
               (stride->ofResult ? plan.results : plan.arguments).size(),
               "tensors");
    checkIndex(stride->axis, bufferOf(plan, *stride).layout.strides.size(),
               "strides");
    return;
  }
  const auto &quotient = std::get<Quotient>(symbol);
  checkSymbols(quotient.dividend, index);
  checkSymbols(quotient.divisor, index);
}

void checkGroup(const Plan &plan, const StepGroup &group) {
  if (group.begin >= group.end || group.end > plan.steps.size())
    fail("expected some of ", plan.steps.size(), " steps, got those from ",
         group.begin, " up to ", group.end);
  if (group.count)
    checkCount(*group.count, plan.symbols.size(), "a count");
  else if (!group.condition || !group.views.empty())
    fail("expected a count, or else a condition and no views");
  for (unsigned buffer : buffersOf(group))
    checkIndex(buffer, plan.buffers.size(), "buffers");

  std::set<unsigned> carried;
  for (auto [state, next] : group.carries)
    for (unsigned number : {state, next}) {
      const Buffer &buffer = plan.buffers[number];
      if ((buffer.role != Role::Temporary && buffer.role != Role::Result) ||
          buffer.constant || !carried.insert(number).second)
        fail("expected to carry distinct results or temporaries of a call, "
             "got buffer ",
             number);
    }
  for (const StepGroup::View &view : group.views) {
    checkIndex(view.buffer, plan.buffers.size(), "buffers");
    checkSymbols(view.offset, plan.symbols.size());
    checkSymbols(view.stride, plan.symbols.size());
    const Buffer &buffer = plan.buffers[view.buffer];
    if (buffer.role != Role::View ||
        buffer.type != plan.buffers[view.whole].type)
      fail("expected a view with the element type of buffer ", view.whole,
           ", got buffer ", view.buffer);
  }
}

} // namespace

void validate(const Plan &plan) {
  size_t symbolCount = plan.symbols.size();
  checkEach(plan.buffers, "buffer", [&](const Buffer &buffer, size_t) {
    checkBuffer(buffer, symbolCount);
  });
  checkSignature(plan, plan.arguments, Role::Argument, "arguments");
  checkSignature(plan, plan.results, Role::Result, "results");
  std::vector<unsigned> flags;
  for (const Check &check : plan.checks) {
    checkElementType(check.type);
    flags.push_back(check.flag);
  }
  checkSignature(plan, flags, Role::Flag, "flags");
  checkEach(plan.symbols, "symbol", [&](const Symbol &symbol, size_t index) {
    checkSymbol(plan, symbol, index);
  });
  checkEach(plan.requirements, "requirement",
            [&](const Requirement &requirement, size_t) {
              checkSymbols(requirement.left, symbolCount);
              checkSymbols(requirement.right, symbolCount);
            });
  checkEach(plan.steps, "step", [&](const Step &step, size_t) {
    validateStructure(step.kernel, plan.buffers.size(), symbolCount);
  });
  checkEach(plan.groups, "group",
            [&](const StepGroup &group, size_t) { checkGroup(plan, group); });
  validateFlow(plan);
}

} // namespace postfuse
