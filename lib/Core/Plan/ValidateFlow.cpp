// Follows the steps of a plan in order, to check what each may read and write.

#include "Core/Plan/Accesses.h"
#include "Core/Plan/Groups.h"
#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"

#include <numeric>

namespace postfuse {
namespace {

/// Running a group takes a frame of the stack for each that it is in.
constexpr size_t deepestGroup = 256;

class FlowChecker {
public:
  explicit FlowChecker(const Plan &plan)
      : plan(plan), owners(plan.buffers.size()), written(owners.size()) {
    std::iota(owners.begin(), owners.end(), 0);
  }

  void check() {
    auto naming = [](std::string_view noun, size_t number, auto action) {
      try {
        action();
      } catch (const Error &error) {
        fail(noun, ' ', number, ": ", error.what());
      }
    };
    size_t entered = 0;
    walkSteps(
        plan,
        [&](const StepGroup &group) {
          naming("group", entered++, [&] { enter(group); });
        },
        [&](unsigned step) {
          naming("step", step, [&] { visit(plan.steps[step]); });
        },
        [&](const StepGroup &group) {
          naming("group", &group - plan.groups.data(), [&] { leave(group); });
        });
    if (entered != plan.groups.size())
      fail("group ", entered,
           ": expected groups in the order of their first steps");
    for (unsigned result : plan.results)
      if (!written[result] && plan.buffers[result].footprint != 0)
        fail("expected a step to write buffer ", result, ", which is a result");
  }

private:
  bool isGiven(unsigned number) const {
    Buffer::Role role = plan.buffers[number].role;
    return role == Buffer::Role::Argument || role == Buffer::Role::Literal;
  }

  /// The buffer that has the memory of `number`.
  unsigned ownerOf(unsigned number) const {
    if (plan.buffers[owners[number]].role == Buffer::Role::View)
      fail("expected a view only in the group that places it, got buffer ",
           number);
    return owners[number];
  }

  void checkRead(unsigned number) const {
    if (unsigned owner = ownerOf(number); !isGiven(owner) && !written[owner])
      fail("expected an earlier step to write buffer ", owner);
  }

  void enter(const StepGroup &group) {
    if (!open.empty() && group.end > open.back()->end)
      fail("expected it to end by step ", open.back()->end,
           ", with the group that it starts in, got ", group.end);
    if (open.size() == deepestGroup)
      fail("expected groups to nest at most ", deepestGroup, " deep");
    open.push_back(&group);
    if (group.condition)
      checkRead(group.condition->buffer);
    for (const StepGroup::Carry &carry : group.carries)
      checkRead(carry.state);
    for (const StepGroup::View &view : group.views) {
      if (owners[view.buffer] != view.buffer)
        fail("expected to place each view once, got buffer ", view.buffer,
             " again");
      owners[view.buffer] = ownerOf(view.whole);
    }
  }

  void leave(const StepGroup &group) {
    for (const StepGroup::Carry &carry : group.carries)
      checkRead(carry.next);
    for (const StepGroup::View &view : group.views)
      owners[view.buffer] = view.buffer;
    open.pop_back();
  }

  void visit(const Step &step) {
    if (step.once && !open.empty())
      fail("expected a step that runs once to be in no group");
    forEachRead(step.kernel, [&](const Access &access) {
      checkRead(access.buffer);
      if (step.once && !plan.buffers[access.buffer].constant)
        fail("expected a step that runs once to read constants, got buffer ",
             access.buffer);
    });
    for (const Store &store : step.kernel.stores)
      if (store.access.isFlag !=
          (plan.buffers[store.access.buffer].role == Buffer::Role::Flag))
        fail("expected just the stores to a flag to raise one, got buffer ",
             store.access.buffer);
    forEachWrittenBuffer(step.kernel, [&](unsigned number) {
      unsigned owner = ownerOf(number);
      if (isGiven(owner))
        fail("expected to write a result or a temporary, got buffer ", owner);
      if (step.once != plan.buffers[owner].constant)
        fail("expected just the steps that run once to write constants, got "
             "buffer ",
             owner);
      written[owner] = true;
    });
  }

  const Plan &plan;
  std::vector<const StepGroup *> open;
  /// By buffer: itself, or for a view that is placed, the one that it lies in.
  std::vector<unsigned> owners;
  std::vector<bool> written;
};

} // namespace

void validateFlow(const Plan &plan) { FlowChecker(plan).check(); }

} // namespace postfuse
