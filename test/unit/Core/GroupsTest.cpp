#include "Core/Plan/Arena.h"
#include "Core/Plan/StepOrder.h"
#include "Core/Plan/Symbols.h"
#include "Core/Plan/Validate.h"
#include "Core/Support.h"

#include <functional>

namespace postfuse {
namespace {

/// The buffers of sumsPlan().
enum SumsBuffer : uint8_t { Rows, Total, Addend, Next, Row, Doubled };

/// A kernel that stores the sum of one byte of each of `inputs`.
Step addingStep(const std::vector<unsigned> &inputs, unsigned output) {
  Kernel kernel{.program = {{Primitive::Constant}}};
  for (unsigned input : inputs) {
    auto sum = static_cast<ValueId>(kernel.program.size() - 1);
    kernel.program.push_back(
        {Primitive::Load, ScalarType::I32, {}, kernel.loads.size()});
    kernel.program.push_back({Primitive::Add, ScalarType::I32, {sum, sum + 1}});
    kernel.loads.push_back({input, ElementType::U8});
  }
  kernel.stores = {{{output, ElementType::U8},
                    static_cast<ValueId>(kernel.program.size() - 1)}};
  return {kernel};
}

/// Adds up twice each of `s0` bytes, from the last to the first.
Plan sumsPlan() {
  using enum Buffer::Role;
  Size count = Size::symbol(0);
  auto byte = [](Buffer::Role role) {
    return Buffer{.role = role, .type = ElementType::U8, .footprint = 1};
  };
  return {.symbols = {ArgumentExtent{0, 0}},
          .buffers = {{.role = Argument,
                       .type = ElementType::U8,
                       .shape = {count},
                       .footprint = count},
                      byte(Result),
                      byte(Temporary),
                      byte(Temporary),
                      byte(View),
                      byte(Temporary)},
          .arguments = {Rows},
          .results = {Total},
          .steps = {addingStep({}, Total), addingStep({}, Addend),
                    addingStep({Row, Row, Addend}, Doubled),
                    addingStep({Total, Doubled}, Next)},
          .groups = {{.begin = 2,
                      .end = 4,
                      .count = count,
                      .carries = {{Total, Next}},
                      .views = {{Row, Rows, count - 1, -1}}}}};
}

/// Runs a plan of addingStep()s, with its temporaries in its arena.
struct AddingTarget {
  const Plan &plan;
  std::vector<uint8_t *> addresses;

  void run(unsigned step, std::optional<int64_t>) const {
    const Kernel &kernel = plan.steps[step].kernel;
    uint8_t sum = 0;
    for (const Access &load : kernel.loads)
      sum += *addresses[load.buffer];
    *addresses[kernel.stores[0].access.buffer] = sum;
  }
  static bool isTrue(const uint8_t *address) { return *address != 0; }
  static void copy(const uint8_t *from, uint8_t *to, int64_t bytes) {
    std::copy_n(from, bytes, to);
  }
};

int runSums(const Plan &plan, std::vector<uint8_t> rows) {
  validate(plan);
  std::array symbols = {std::ssize(rows)};
  std::vector<int64_t> bytes;
  bytes.reserve(plan.buffers.size());
  for (const Buffer &buffer : plan.buffers)
    bytes.push_back(bytesOf(buffer, symbols));
  Arena arena = planArena(findLifetimes(plan), bytes, 1);
  std::vector<uint8_t> memory(arena.bytes, 99);
  uint8_t total = 99;
  AddingTarget target{plan, {rows.data(), &total}};
  target.addresses.resize(plan.buffers.size());
  for (const Arena::Placement &placement : arena.placements)
    target.addresses[placement.buffer] = &memory[placement.offset];
  StepOrder(plan, symbols).run(target.addresses.data(), target);
  EXPECT_EQ(target.addresses[Total], &total);
  return total;
}

testing::AssertionResult
refusesGroup(std::string_view reason,
             const std::function<void(Plan &, StepGroup &)> &damage) {
  Plan plan = sumsPlan();
  damage(plan, plan.groups[0]);
  return failsWith(reason, [&] { runSums(plan, {1, 2, 3}); });
}

TEST(Groups, CarryStateThroughAnyCount) {
  EXPECT_EQ(runSums(sumsPlan(), {}), 0);
  EXPECT_EQ(runSums(sumsPlan(), {5}), 10);
  EXPECT_EQ(runSums(sumsPlan(), {5, 1}), 12);
  EXPECT_EQ(runSums(sumsPlan(), {5, 1, 20}), 52);
}

TEST(Groups, NestAndTestConditions) {
  // Takes the row itself where it is not zero, and else the total so far.
  Plan plan = sumsPlan();
  plan.steps[2] = addingStep({Row}, Doubled);
  plan.steps.insert(plan.steps.begin() + 3, addingStep({Total}, Doubled));
  plan.groups[0].end = 5;
  plan.groups.push_back({2, 3, 1, {{Row, true}}});
  plan.groups.push_back({3, 4, 1, {{Row, false}}});
  EXPECT_EQ(runSums(plan, {1, 0, 7}), 15);
}

TEST(Groups, KeepAliveWhatALaterIterationReads) {
  // A temporary that starts after the last read of the addend.
  Plan plan = sumsPlan();
  plan.buffers.push_back(plan.buffers[Doubled]);
  plan.steps.push_back(addingStep({Next}, Doubled + 1));
  plan.groups[0].end = 5;
  EXPECT_EQ(runSums(plan, {5, 1, 20}), 52);
}

TEST(Groups, RefuseDamagedStructure) {
  EXPECT_TRUE(refusesGroup("group 0: expected some of 4 steps",
                           [](Plan &, StepGroup &group) { group.end = 5; }));
  EXPECT_TRUE(refusesGroup("expected a count, or else a condition",
                           [](Plan &, StepGroup &group) { group.count = {}; }));
  EXPECT_TRUE(refusesGroup("group 1: expected it to end by step 3",
                           [](Plan &plan, StepGroup &) {
                             plan.groups.insert(plan.groups.begin(), {1, 3, 1});
                           }));
  EXPECT_TRUE(refusesGroup(
      "in the order of their first steps",
      [](Plan &plan, StepGroup &) { plan.groups.push_back({0, 1, 1}); }));
  EXPECT_TRUE(refusesGroup(
      "to carry distinct results or temporaries",
      [](Plan &, StepGroup &group) { group.carries[0].next = Rows; }));
  EXPECT_TRUE(refusesGroup(
      "expected a view with the element type",
      [](Plan &, StepGroup &group) { group.views[0].buffer = Addend; }));
  EXPECT_TRUE(
      refusesGroup("step 1: expected a view only in the group that places it",
                   [](Plan &plan, StepGroup &) {
                     plan.steps[1] = addingStep({Row}, Addend);
                   }));
  EXPECT_TRUE(refusesGroup(
      "expected to write a result or a temporary",
      [](Plan &plan, StepGroup &) { plan.steps[2] = addingStep({}, Row); }));
  EXPECT_TRUE(refusesGroup("to be in no group", [](Plan &plan, StepGroup &) {
    plan.steps[2].once = true;
  }));
  EXPECT_TRUE(refusesGroup(
      "expected an earlier step to write buffer 5",
      [](Plan &, StepGroup &group) { group.condition = {Doubled}; }));
}

TEST(Groups, RefuseToLeaveTheirBuffers) {
  EXPECT_TRUE(refusesGroup("got offsets from 2 to -1",
                           [](Plan &, StepGroup &group) { group.count = 4; }));
  EXPECT_TRUE(
      refusesGroup("got offsets from 3 to 1", [](Plan &, StepGroup &group) {
        group.views[0].offset = 3;
      }));
  EXPECT_TRUE(refusesGroup(
      "which it is carried from, got 2",
      [](Plan &plan, StepGroup &) { plan.buffers[Next].footprint = 2; }));
  EXPECT_TRUE(refusesGroup("which is empty", [](Plan &plan, StepGroup &group) {
    plan.buffers[Addend].shape = {0};
    group.condition = {Addend};
  }));
}

} // namespace
} // namespace postfuse
