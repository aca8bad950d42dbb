#include "Support/Compare.h"

#include <cmath>
#include <gtest/gtest.h>
#include <span>

namespace postfuse::test {
namespace {

template <typename Item>
Array arrayOf(ElementType type, const std::vector<Item> &items) {
  std::span<const std::byte> bytes = std::as_bytes(std::span(items));
  return {type, {std::ssize(items)}, {bytes.begin(), bytes.end()}};
}

bool agree(const std::vector<float> &found, const std::vector<float> &expected,
           std::vector<float> bounds = {}) {
  Array bounded = arrayOf(ElementType::F32, expected);
  bounded.errorBounds = std::move(bounds);
  return !tools::findMismatch(arrayOf(ElementType::F32, found), bounded);
}

std::string mismatchOf(const std::vector<int64_t> &found,
                       const std::vector<int64_t> &expected, float bound) {
  Array bounded = arrayOf(ElementType::S64, expected);
  bounded.errorBounds.assign(expected.size(), bound);
  return tools::findMismatch(arrayOf(ElementType::S64, found), bounded)
      .value_or("");
}

TEST(Compare, EachFloatHasItsOwnBound) {
  EXPECT_TRUE(agree({0.004, 100.5}, {0, 100}, {0.005, 1}));
  EXPECT_FALSE(agree({0.006, 100}, {0, 100}, {0.005, 1}));
  EXPECT_FALSE(agree({std::nextafter(1.0F, 2.0F)}, {1}));
}

TEST(Compare, NonFiniteValuesMustMatch) {
  EXPECT_TRUE(agree({-NAN, INFINITY}, {NAN, INFINITY}));
  EXPECT_FALSE(agree({NAN}, {1}, {1}));
  EXPECT_FALSE(agree({1}, {NAN}, {1}));
  EXPECT_FALSE(agree({-INFINITY}, {INFINITY}, {1}));
}

TEST(Compare, IntegersAreExactOrRarelyAStepOff) {
  constexpr int64_t large = int64_t{1} << 60;
  EXPECT_NE(mismatchOf({large + 1}, {large}, 0), "");
  EXPECT_EQ(mismatchOf({1, 5, 3}, {1, 2, 3}, 1),
            "1 of 3 elements are wrong; at [1] expected 2, got 5");
  EXPECT_EQ(mismatchOf({1, 3, 3}, {1, 2, 3}, 1), "");
  EXPECT_EQ(mismatchOf({2, 3, 3}, {1, 2, 3}, 1),
            "2 of 3 elements are a step off; at [0] expected 1, got 2");
}

} // namespace
} // namespace postfuse::test
