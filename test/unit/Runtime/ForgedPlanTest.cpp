// Plans that pass validation, though the compiler would not write them. Each is
// refused or stays inside its buffers.

#include "Fixture.h"

#include "Core/Index/Syntax.h"
#include "Core/Plan/Validate.h"
#include "Runtime/Api/Targets.h"

#include <algorithm>
#include <numeric>

namespace postfuse::test {
namespace {

using Role = Buffer::Role;
using Integers = std::vector<int32_t>;
constexpr Instruction load = {Primitive::Load, ScalarType::I32};

/// Plans over dense s32 buffers.
class ForgedPlan : public testing::Test {
protected:
  unsigned add(Role role, const Shape &shape, bool constant = false) {
    unsigned number = plan.buffers.size();
    plan.buffers.push_back({.role = role,
                            .type = ElementType::S32,
                            .constant = constant,
                            .shape = shape,
                            .footprint = product(shape)});
    if (role != Role::Temporary)
      (role == Role::Result ? plan.results : plan.arguments).push_back(number);
    return number;
  }

  static Access at(unsigned buffer, std::string_view map, const Shape &loops) {
    return {buffer, ElementType::S32, parseIndexMap(map, loops)};
  }

  Step &copy(const Shape &loops, unsigned from, std::string_view fromMap,
             unsigned to, std::string_view toMap) {
    return plan.steps.emplace_back(
        Step{{.loops = loops,
              .loads = {at(from, fromMap, loops)},
              .program = {load},
              .stores = {{at(to, toMap, loops), 0}}}});
  }

  /// The first result, for arguments that count from 1.
  Integers run(int64_t dynamicExtent = 0) const {
    validate(plan);
    PostfuseModule module({plan});
    tools::Call call = makeCall(module, dynamicExtent);
    for (const DLTensor &tensor : call.arguments())
      std::ranges::generate(valuesOf(tensor),
                            [n = 0]() mutable { return ++n; });
    if (std::string error = Bound(module, call.arguments())
                                .run(call.arguments(), call.results());
        !error.empty())
      fail(error);
    std::span<int32_t> values = valuesOf(call.results()[0]);
    return {values.begin(), values.end()};
  }

  testing::AssertionResult isRefused(std::string_view reason,
                                     int64_t dynamicExtent = 0) const {
    return contains(failureOf([&] { run(dynamicExtent); }), reason);
  }

  Plan plan;
  std::optional<GuardPages> guard{GuardPages::Side::End};

private:
  static std::span<int32_t> valuesOf(const DLTensor &tensor) {
    return {static_cast<int32_t *>(tensor.data),
            std::accumulate(tensor.shape, tensor.shape + tensor.ndim, size_t{1},
                            std::multiplies())};
  }
};

TEST_F(ForgedPlan, StoresEachIndexToOneElement) {
  unsigned x = add(Role::Argument, {100}), y = add(Role::Result, {1});
  copy({100}, x, "i0", y, "0")
      .kernel.program.push_back({Primitive::Add, ScalarType::I32});
  plan.steps[0].kernel.stores[0].value = 1;
  EXPECT_TRUE(isRefused("got 100 that store to one"));
}

TEST_F(ForgedPlan, StoresOnceWhatVariesAlongAReducedLoop) {
  unsigned x = add(Role::Argument, {2}), y = add(Role::Result, {2});
  for (int64_t extent : {0, 1}) {
    plan.steps.clear();
    copy({2, extent}, x, "2 + i0 + i1 where 1 <= i1 < 2", y, "i0")
        .kernel.reducedAxes = 1;
    EXPECT_EQ(run(), Integers(2, extent == 0 ? -1 : 0));
  }
}

TEST_F(ForgedPlan, ClaimsMoreThanTheShapeOfATensor) {
  unsigned x = add(Role::Argument, {4}), y = add(Role::Result, {4});
  plan.buffers[x].footprint = plan.buffers[y].footprint = 1000;
  copy({1000}, x, "i0", y, "i0");
  EXPECT_TRUE(isRefused("into the 4 s32 elements of buffer 0"));
}

TEST_F(ForgedPlan, HasAConstantThatIsEmptyOnlyWhenBound) {
  plan.symbols = {ArgumentExtent{0, 0}};
  add(Role::Argument, {Size::symbol(0)});
  unsigned folded = add(Role::Temporary, {Size::symbol(0) - 2}, true);
  plan.buffers[folded].footprint = 8;
  plan.steps.push_back({{.cleared = {{folded}}}, /*once=*/true});
  copy({8}, folded, "i0", add(Role::Result, {8}), "i0");
  EXPECT_TRUE(isRefused("depends on an argument that is not constant", 5));
}

TEST_F(ForgedPlan, HasABatchStrideThatIsSometimesZero) {
  // y[b] = x[(s0 - 2) * b] * w[b], and 2 is what stands in for s0 at first.
  plan.symbols = {ArgumentExtent{0, 0}};
  unsigned x = add(Role::Argument, {Size::symbol(0)});
  unsigned w = add(Role::Argument, {2}, true), y = add(Role::Result, {2});
  Shape loops = {2, 1};
  plan.steps.push_back(
      {{.loops = loops,
        .reducedAxes = 1,
        .contraction = {{ScalarType::I32, at(x, "(s0 - 2)*i0", loops),
                         at(w, "i0", loops)}},
        .program = {{Primitive::Accumulator, ScalarType::I32}},
        .stores = {{at(y, "i0", loops), 0}}}});
  EXPECT_EQ(run(2), (Integers{1, 2}));
  EXPECT_EQ(run(6), (Integers{1, 10}));
}

TEST_F(ForgedPlan, HasAGuardWithAHugeUnit) {
  unsigned x = add(Role::Argument, {1}), y = add(Role::Result, {4, 4});
  copy({4, 4}, x, "0 where 0 <= i0 / 4611686018427387904 % 1 < 0", y,
       "4*i0 + i1");
  EXPECT_EQ(run(), Integers(16));
}

TEST_F(ForgedPlan, ReadsWhatNoStepWrote) {
  guard.reset();
  unsigned temporary = add(Role::Temporary, {256});
  plan.steps.push_back({{.cleared = {{temporary}}}});
  copy({256}, temporary, "i0", add(Role::Result, {256}), "i0");
  {
    std::vector<std::string> secrets(100, std::string(4096, 's'));
  }
  EXPECT_EQ(run(), Integers(256));
}

using ForgedPlanDeathTest = ForgedPlan;

/// Goes round validation, to show that the guard pages would catch what it lets
/// through. In the arena, this would only run into the next temporary.
TEST_F(ForgedPlanDeathTest, OverrunsATemporary) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  unsigned first = add(Role::Temporary, {4}),
           second = add(Role::Temporary, {4});
  copy({4}, first, "i0", second, "i0");
  ResolvedPlan resolved(plan, std::make_shared<KernelTable>(plan), {}, nullptr);
  resolved.bufferBytes[first] /= 2;
  std::array<std::byte *, 2> buffers = {};
  auto call = runtime::createBackend({.threads = 1})
                  ->bind(std::make_shared<Module>(Module{plan}), buffers, {})
                  ->prepare(resolved, nullptr);
  AlignedMemory workspace(call->workspaceBytes());
  EXPECT_DEATH(call->run(buffers.data(), workspace.data()), "");
}

} // namespace
} // namespace postfuse::test
