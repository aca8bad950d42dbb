#include "Core/Plan/Validate.h"
#include "Core/Index/Syntax.h"
#include "Core/Plan/Describe.h"
#include "Core/Support.h"

#include <functional>

namespace postfuse {
namespace {

using Numbers = std::vector<int64_t>;
using Role = Buffer::Role;

/// Doubles `s0` floats and pads them with one zero on each side.
Plan paddingPlan() {
  Size count = Size::symbol(0);
  Kernel kernel{.loops = {count + 2}};
  kernel.loads = {
      {0, ElementType::F32,
       parseIndexMap("-1 + i0 where 1 <= i0 < s0 + 1", kernel.loops)}};
  kernel.program = {{Primitive::Load, ScalarType::F32},
                    {Primitive::FAdd, ScalarType::F32, {0, 0}}};
  kernel.stores = {{{1, ElementType::F32, IndexMap::loop(0, count + 2)}, 1}};
  return {.symbols = {ArgumentExtent{0, 0}},
          .buffers = {{.role = Role::Argument,
                       .shape = {count},
                       .footprint = count},
                      {.role = Role::Result,
                       .shape = {count + 2},
                       .footprint = count + 2}},
          .arguments = {0},
          .results = {1},
          .steps = {{kernel}}};
}

testing::AssertionResult
refusesPlan(std::string_view reason,
            const std::function<void(Plan &)> &damage) {
  Plan plan = paddingPlan();
  damage(plan);
  return failsWith(reason, [&] { validate(plan); });
}

testing::AssertionResult
refusesKernel(std::string_view reason,
              const std::function<void(Kernel &)> &damage) {
  return refusesPlan(reason, [&](Plan &plan) { damage(plan.steps[0].kernel); });
}

TEST(Validate, AcceptsASoundPlanAtEverySize) {
  Plan plan = paddingPlan();
  EXPECT_NO_THROW(validate(plan));
  for (int64_t count : Numbers{0, 1, 7, int64_t{1} << 40})
    EXPECT_NO_THROW(validate(plan.steps[0].kernel.resolve(Numbers{count}),
                             Numbers{4 * count, 4 * count + 8}));
}

TEST(Validate, RefusesDamagedPlans) {
  EXPECT_TRUE(refusesPlan("distinct arguments",
                          [](Plan &plan) { plan.arguments = {0, 0}; }));
  EXPECT_TRUE(refusesPlan("1 results in the signature, got 0",
                          [](Plan &plan) { plan.results.clear(); }));
  EXPECT_TRUE(refusesPlan("symbol 0: expected one of 1 axes", [](Plan &plan) {
    plan.symbols[0] = ArgumentExtent{0, 1};
  }));
  EXPECT_TRUE(
      refusesPlan("symbol 0: expected one of 0 symbols", [](Plan &plan) {
        plan.symbols[0] = Quotient{Size::symbol(0), 2};
      }));
  EXPECT_TRUE(refusesPlan("each of 1 axes once", [](Plan &plan) {
    plan.buffers[0].layout.order = {1};
  }));
  EXPECT_TRUE(refusesPlan("a footprint of 6 elements, got 5", [](Plan &plan) {
    plan.buffers.push_back({.shape = {2, 3}, .footprint = 5});
  }));
  EXPECT_TRUE(refusesPlan("a literal of 4 bytes, got 0", [](Plan &plan) {
    plan.buffers.push_back({.role = Role::Literal, .footprint = 1});
  }));
  EXPECT_TRUE(refusesPlan("runs once to read constants",
                          [](Plan &plan) { plan.steps[0].once = true; }));
  EXPECT_TRUE(refusesPlan("a step to write buffer 1",
                          [](Plan &plan) { plan.steps.clear(); }));
}

TEST(Validate, RefusesDamagedKernels) {
  EXPECT_TRUE(refusesKernel("at most 1 reduced loops",
                            [](Kernel &kernel) { kernel.reducedAxes = 2; }));
  EXPECT_TRUE(refusesKernel("one of 1 earlier values", [](Kernel &kernel) {
    kernel.program[1].operands[1] = 1;
  }));
  EXPECT_TRUE(refusesKernel("types that add takes", [](Kernel &kernel) {
    kernel.program[1].primitive = Primitive::Add;
  }));
  EXPECT_TRUE(refusesKernel("only in a reduce kernel", [](Kernel &kernel) {
    kernel.program[1].primitive = Primitive::ReduceAdd;
  }));
  EXPECT_TRUE(refusesKernel("only in a contraction", [](Kernel &kernel) {
    kernel.program[0].primitive = Primitive::Accumulator;
  }));
  EXPECT_TRUE(refusesKernel("one of 1 loads", [](Kernel &kernel) {
    kernel.program[0].immediate = 1;
  }));
  EXPECT_TRUE(refusesKernel("one of 1 loops", [](Kernel &kernel) {
    kernel.loads[0].map.guards[0].field.axis = 1;
  }));
  EXPECT_TRUE(refusesKernel("a table of s0 + 2 entries", [](Kernel &kernel) {
    kernel.loads[0].map.digits[0].table = {0, 1};
  }));
  EXPECT_TRUE(refusesKernel("an earlier step to write", [](Kernel &kernel) {
    kernel.loads[0].buffer = 1;
  }));
  EXPECT_TRUE(refusesKernel("a result or a temporary", [](Kernel &kernel) {
    kernel.stores[0].access.buffer = 0;
  }));
}

TEST(Validate, RefusesAccessesOutsideABuffer) {
  Kernel kernel = paddingPlan().steps[0].kernel.resolve(Numbers{7});
  auto refuses = [&](std::string_view reason, const Numbers &bytes) {
    return failsWith(reason, [&] { validate(kernel, bytes); });
  };
  EXPECT_TRUE(refuses("6 f32 elements of buffer 0, got 0 to 6", {27, 36}));
  EXPECT_TRUE(refuses("8 f32 elements of buffer 1, got 0 to 8", {28, 35}));
  kernel.loads[0].map.guards[0].begin = 0;
  EXPECT_TRUE(refuses("got -1 to 6", {28, 36}));
  kernel.cleared = {{1, 30, 7}};
  EXPECT_TRUE(refuses("36 bytes of buffer 1, got 30 to 37", {28, 36}));
}

TEST(Validate, BoundsAGatherByItsExtent) {
  Kernel kernel{.loops = {4}};
  kernel.loads = {{0, ElementType::U8, IndexMap::loop(0, 4), {{4, 3}}}};
  EXPECT_NO_THROW(validate(kernel, Numbers{12}));
  auto refuses = [&](std::string_view reason, const Indirection &indirection) {
    kernel.loads[0].indirection = indirection;
    return failsWith(reason, [&] { validate(kernel, Numbers{12}); });
  };
  EXPECT_TRUE(refuses("got 0 to 15", {4, 4}));
  EXPECT_TRUE(refuses("got -8 to 3", {-4, 3}));
  EXPECT_TRUE(refuses("fits in 64 bits", {int64_t{1} << 62, 5}));
}

TEST(Validate, KeepsIndirectionsAndOffsetsToTheirLoads) {
  EXPECT_TRUE(refusesKernel("got a load with one", [](Kernel &kernel) {
    kernel.loads[0].indirection = {1, 1};
  }));
  EXPECT_TRUE(refusesKernel("got a gather without one", [](Kernel &kernel) {
    kernel.program[1] = {Primitive::Gather, ScalarType::F32};
  }));
  EXPECT_TRUE(refusesKernel("no indirection in each store", [](Kernel &kernel) {
    kernel.stores[0].access.indirection = {1, 1};
  }));
  EXPECT_TRUE(refusesKernel("as s32 or s64", [](Kernel &kernel) {
    kernel.loads[0].buffer = Access::noBuffer;
  }));
  EXPECT_TRUE(refusesKernel("a buffer and no indirection", [](Kernel &kernel) {
    kernel.stores[0].access = {Access::noBuffer, ElementType::S32};
  }));
}

TEST(Validate, ChecksTheStoresOfAnEmptyReduction) {
  Kernel kernel{.loops = {3, 0}, .reducedAxes = 1};
  kernel.stores = {{{0, ElementType::S4, IndexMap::loop(0, 3)}}};
  EXPECT_NO_THROW(validate(kernel, Numbers{2}));
  EXPECT_TRUE(failsWith("got 0 to 2", [&] { validate(kernel, Numbers{1}); }));
}

TEST(Validate, LeavesRoomForArithmeticThatNoIndexNeeds) {
  constexpr int64_t huge = int64_t{1} << 40;
  Kernel kernel{.loops = {1, huge, huge, 0}, .reducedAxes = 3};
  EXPECT_TRUE(
      failsWith("at most 2^56 iterations", [&] { validate(kernel, {}); }));
  kernel = {.loops = {huge}};
  kernel.loads = {
      {0, ElementType::U8,
       parseIndexMap("1099511627776*i0 where 0 <= i0 < 1", kernel.loops)}};
  EXPECT_TRUE(failsWith("at most 2^59", [&] { validate(kernel, Numbers{1}); }));
}

TEST(Describe, PrintsALineForEachPart) {
  EXPECT_EQ(describe(paddingPlan().steps[0].kernel),
            "map for i0 < s0 + 2\n"
            "  %0: f32 = load buffer 0 as f32 at -1 + i0 where 1 <= i0 < s0 + "
            "1\n"
            "  %1: f32 = fadd %0, %0\n"
            "  store %1 to buffer 1 as f32 at i0\n");
}

} // namespace
} // namespace postfuse
