#include "Runtime/Cpu/Threads.h"

#include "Fixture.h"

#include <thread>

namespace postfuse::test {
namespace {

TEST(Threads, ManyCallOneFunctionWithShapesOfTheirOwn) {
  PostfuseModule module(compile(twoLayers));
  tools::Call largest = makeCall(module, 200);
  Bound function(module, largest.arguments(), {.threads = 2});
  std::vector<std::byte> expected = function.compute(largest);

  std::vector<std::jthread> callers;
  for (int64_t rows : {1, 7, 7, 90, 200, 200})
    callers.emplace_back([&, rows] {
      std::array calls = {makeCall(module, rows), makeCall(module, rows / 2)};
      for (int round = 0; round < 40; ++round) {
        std::vector<std::byte> found = function.compute(calls[round % 2]);
        EXPECT_TRUE(std::equal(found.begin(), found.end(), expected.begin()));
      }
    });
}

TEST(Threads, ABusyPoolLeavesTheJobToItsCaller) {
  struct Nested {
    std::shared_ptr<Workers> pool = runtime::sharedPool(2);
    mutable std::atomic<int> ranOnCaller = 0;
  } nested;
  struct Inner {
    const Nested *nested;
    std::thread::id caller;
  };
  nested.pool->run(
      2,
      [](const void *outer, int) {
        Inner inner = {static_cast<const Nested *>(outer),
                       std::this_thread::get_id()};
        inner.nested->pool->run(
            2,
            [](const void *context, int) {
              const auto *inner = static_cast<const Inner *>(context);
              inner->nested->ranOnCaller +=
                  inner->caller == std::this_thread::get_id();
            },
            &inner);
      },
      &nested);
  EXPECT_EQ(nested.ranOnCaller, 4);
  EXPECT_EQ(runtime::sharedPool(2), nested.pool);
}

TEST(Threads, TheHostMayBringItsOwn) {
  PostfuseModule module(compile(twoLayers));
  tools::Call call = makeCall(module, 500);
  std::vector<std::byte> expected =
      Bound(module, call.arguments(), {.threads = 1}).compute(call);

  int32_t widest = 0;
  auto backwards = [](void *pool, int32_t count, void (*task)(void *, int32_t),
                      void *context) {
    int32_t &widest = *static_cast<int32_t *>(pool);
    widest = std::max(widest, count);
    while (count-- > 0)
      task(context, count);
  };
  Bound function(module, call.arguments(),
                 {.threads = 3, .parallelFor = backwards, .pool = &widest});
  EXPECT_EQ(function.compute(call), expected);
  EXPECT_EQ(widest, 3);
}

TEST(Threads, TheKernelsOfACallShareOneParallelRegion) {
  PostfuseModule module(compile(twoLayers));
  tools::Call call = makeCall(module, 500);
  std::vector<std::byte> expected =
      Bound(module, call.arguments(), {.threads = 1}).compute(call);

  int regions = 0;
  auto spawn = [](void *pool, int32_t count, void (*task)(void *, int32_t),
                  void *context) {
    ++*static_cast<int *>(pool);
    std::vector<std::jthread> threads(count);
    while (count-- > 0)
      threads[count] = std::jthread(task, context, count);
  };
  Bound function(module, call.arguments(),
                 {.threads = 5, .parallelFor = spawn, .pool = &regions});
  regions = 0;
  for (int round = 0; round < 20; ++round)
    EXPECT_EQ(function.compute(call), expected);
  EXPECT_EQ(regions, 20);
}

} // namespace
} // namespace postfuse::test
