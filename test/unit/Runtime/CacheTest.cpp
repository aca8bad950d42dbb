#include "Fixture.h"

namespace postfuse::test {
namespace {

using runtime::Function;

struct Counts {
  size_t prepared = 0;
  size_t alive = 0;
  size_t bytesEach = 0;
};

struct CountedCall : PreparedCall {
  explicit CountedCall(Counts &counts) : counts(counts) {
    ++counts.prepared;
    ++counts.alive;
  }
  ~CountedCall() override { --counts.alive; }
  size_t heldBytes() const override { return counts.bytesEach; }
  void run(std::byte **, std::byte *) const override {}
  double time(std::byte **, std::byte *, int) const override { return 0; }
  Counts &counts;
};

struct CountingPlan : BoundPlan {
  explicit CountingPlan(Counts &counts) : counts(counts) {}
  std::unique_ptr<PreparedCall>
  prepare(std::span<const int64_t>) const override {
    return std::make_unique<CountedCall>(counts);
  }
  Counts &counts;
};

struct CountingBackend : Backend {
  std::string describe() const override { return "counting"; }
  std::unique_ptr<BoundPlan> bind(std::shared_ptr<const Module>,
                                  std::span<const std::byte *const>,
                                  const BoundSymbols &) override {
    return std::make_unique<CountingPlan>(counts);
  }
  Counts counts;
};

TEST(Cache, IsBoundedAndKeepsWhatIsInUse) {
  PostfuseModule module(compile(twoLayers));
  tools::Call call = makeCall(module, 1);
  CountingBackend backend;
  auto function =
      std::make_unique<Function>(module.module, backend, call.arguments());
  auto prepareRows = [&](int64_t rows) {
    Extents shape = {rows, 96};
    std::vector<DLTensor> arguments = copyOf(call.arguments());
    arguments[0].shape = shape.data();
    function->prepare(arguments);
  };

  constexpr size_t shapes = 3 * Function::cacheCapacity;
  for (size_t rows = 1; rows <= shapes; ++rows) {
    prepareRows(rows);
    prepareRows(1);
  }
  EXPECT_EQ(backend.counts.prepared, shapes);
  EXPECT_EQ(backend.counts.alive, Function::cacheCapacity);
  prepareRows(2);
  EXPECT_EQ(backend.counts.prepared, shapes + 1);
  backend.counts.bytesEach = Function::cacheBytes / 2;
  prepareRows(3);
  EXPECT_EQ(backend.counts.alive, 3);
  function.reset();
  EXPECT_EQ(backend.counts.alive, 0);
}

TEST(Cache, RefusesAKernelThatLeavesItsBuffer) {
  Module forged = compile(twoLayers);
  forged.plan.steps.back().kernel.stores[0].access.map.base = 1;
  PostfuseModule module(forged);
  tools::Call call = makeCall(module, 3);
  CountingBackend backend;
  Function function(module.module, backend, call.arguments());
  EXPECT_TRUE(contains(failureOf([&] { function.prepare(call.arguments()); }),
                       "buffer"));
  EXPECT_EQ(backend.counts.prepared, 0);
}

} // namespace
} // namespace postfuse::test
