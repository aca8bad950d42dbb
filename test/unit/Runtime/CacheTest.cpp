#include "Fixture.h"

namespace postfuse::test {
namespace {

using runtime::Function;

struct Counts {
  size_t prepared = 0;
  size_t alive = 0;
};

struct CountedCall : PreparedCall {
  explicit CountedCall(Counts &counts) : counts(counts) {
    ++counts.prepared;
    ++counts.alive;
  }
  ~CountedCall() override { --counts.alive; }
  void run(std::byte **, std::byte *) const override {}
  double time(std::byte **, std::byte *, int) const override { return 0; }
  Counts &counts;
};

struct CountingPlan : BoundPlan {
  explicit CountingPlan(Counts &counts) : counts(counts) {}
  std::unique_ptr<PreparedCall> prepare(const ResolvedPlan &,
                                        const PreparedCall *) const override {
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
  function.reset();
  EXPECT_EQ(backend.counts.alive, 0);
}

/// Two equal layers on rows that vary, and an op on another tensor.
constexpr std::string_view repeatedLayers = R"(
  func.func @main(%x: tensor<?x8xf32>, %y: tensor<?xf32>, %w: tensor<8x8xf32>)
      -> (tensor<?x8xf32>, tensor<?xf32>) {
    %0 = postfuse.inner_product %x, %w
        : tensor<?x8xf32>, tensor<8x8xf32> -> tensor<?x8xf32>
    %1 = postfuse.inner_product %0, %w
        : tensor<?x8xf32>, tensor<8x8xf32> -> tensor<?x8xf32>
    %2 = postfuse.inner_product %1, %w
        : tensor<?x8xf32>, tensor<8x8xf32> -> tensor<?x8xf32>
    %3 = postfuse.inner_product %2, %w
        : tensor<?x8xf32>, tensor<8x8xf32> -> tensor<?x8xf32>
    %4 = postfuse.eltwise relu %y : tensor<?xf32>
    return %3, %4 : tensor<?x8xf32>, tensor<?xf32>
  })";

TEST(KernelTable, ResolvesEachDistinctKernelThatChanged) {
  const Plan plan = compile(repeatedLayers).plan;
  const auto table = std::make_shared<KernelTable>(plan);
  // The two layers between temporaries are one kernel.
  EXPECT_EQ(table->uses.size(), 5);
  EXPECT_EQ(table->kernels.size(), 4);

  const auto resolve = [&](int64_t length, const ResolvedPlan *previous) {
    const std::vector<Extents> shapes = {{3, 8}, {length}, {8, 8}};
    return ResolvedPlan(plan, table, solveSymbols(plan, shapes), previous);
  };
  const ResolvedPlan first = resolve(5, nullptr), second = resolve(6, &first);
  for (size_t i = 0; i < first.kernels.size(); ++i)
    EXPECT_EQ(first.kernels[i] == second.kernels[i],
              first.kernels[i]->contraction.has_value());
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
