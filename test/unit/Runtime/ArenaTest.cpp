#include "Core/Plan/Arena.h"

#include <gtest/gtest.h>
#include <random>

namespace postfuse::test {
namespace {

/// Step `i` writes a temporary of `bytes[i]` and reads that of `inputs[i]`.
Plan makePlan(std::span<const int64_t> bytes,
              std::span<const unsigned> inputs) {
  Plan plan;
  for (unsigned step = 0; step < bytes.size(); ++step) {
    plan.buffers.push_back({.type = ElementType::U8,
                            .shape = {bytes[step]},
                            .footprint = bytes[step]});
    plan.steps.push_back({{.loads = {{inputs[step]}}, .stores = {{{step}}}}});
  }
  return plan;
}

Arena placeAll(std::span<const int64_t> bytes,
               std::span<const unsigned> inputs) {
  return planArena(findLifetimes(makePlan(bytes, inputs)), bytes, 64);
}

TEST(Arena, AChainTakesTwoBuffers) {
  std::vector<int64_t> bytes(100, 1000);
  std::vector<unsigned> inputs = {0};
  for (unsigned step = 1; step < bytes.size(); ++step)
    inputs.push_back(step - 1);
  EXPECT_EQ(placeAll(bytes, inputs).bytes, 2 * 1024);
}

TEST(Arena, LiveBuffersNeverShareBytes) {
  std::seed_seq seed = {1};
  std::mt19937 generator(seed);
  std::vector<int64_t> bytes;
  std::vector<unsigned> inputs;
  std::vector<unsigned> lastUse;
  for (unsigned step = 0; step < 300; ++step) {
    bytes.push_back(generator() % 1000);
    inputs.push_back(step - generator() % std::min(step + 1, 20U));
    lastUse.push_back(step);
    lastUse[inputs.back()] = step;
  }
  Arena arena = placeAll(bytes, inputs);
  ASSERT_EQ(arena.placements.size(), bytes.size());
  for (auto [first, firstOffset, firstBytes] : arena.placements) {
    EXPECT_EQ(firstBytes, bytes[first]);
    EXPECT_EQ(firstOffset % 64, 0);
    EXPECT_LE(firstOffset + firstBytes, arena.bytes);
    for (auto [second, secondOffset, secondBytes] : arena.placements) {
      bool bothLive = first < second && second <= lastUse[first];
      bool apart = firstOffset + firstBytes <= secondOffset ||
                   secondOffset + secondBytes <= firstOffset;
      EXPECT_TRUE(apart || !bothLive) << first << " and " << second;
    }
  }
}

} // namespace
} // namespace postfuse::test
