#include "Core/Index/Syntax.h"
#include "Core/Support.h"

#include <algorithm>

namespace postfuse {
namespace {

constexpr unsigned seedCount = 500;

Size randomSize(Random &random) {
  Size sum = random.between(-4, 4);
  for (int64_t terms = random.between(0, 3); terms > 0; --terms) {
    Size term = random.between(-2, 4);
    for (int64_t degree = random.between(1, 2); degree > 0; --degree)
      term = term * Size::symbol(random.between(0, 2));
    sum = sum + term;
  }
  return sum;
}

TEST(Size, ArithmeticAgreesWithThatOfTheValues) {
  for (unsigned seed = 0; seed < seedCount; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Size a = randomSize(random);
    Size b = randomSize(random);
    forEachIndex({3, 3, 3}, [&](const std::vector<int64_t> &symbols) {
      int64_t x = a.evaluate(symbols);
      int64_t y = b.evaluate(symbols);
      ASSERT_EQ((a + b).evaluate(symbols), x + y);
      ASSERT_EQ((a - b).evaluate(symbols), x - y);
      ASSERT_EQ((a * b).evaluate(symbols), x * y);
    });
  }
}

TEST(Size, EqualPolynomialsCompareEqual) {
  for (unsigned seed = 0; seed < seedCount; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Size a = randomSize(random);
    Size b = randomSize(random);
    Size c = randomSize(random);
    EXPECT_EQ(a * (b + c), c * a + b * a);
    EXPECT_EQ(a + b - a, b);
    EXPECT_EQ(parseSize((a * b).str()), a * b);
  }
}

TEST(Size, DividesJustWhereThatIsExact) {
  for (unsigned seed = 0; seed < seedCount; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Size a = randomSize(random);
    Size b = randomSize(random);
    EXPECT_EQ((a * b).dividedBy(b), b == 0 ? std::nullopt : std::optional(a));
    if (b != 1 && b != -1) {
      EXPECT_FALSE((a * b + 1).dividedBy(b));
    }
  }
}

TEST(Size, ProvesOnlyBoundsThatHold) {
  for (unsigned seed = 0; seed < seedCount; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Size a = randomSize(random);
    Size b = randomSize(random);
    Shape positive(random.between(0, 2));
    std::ranges::generate(positive, [&] { return randomSize(random); });
    if (!a.isAtMost(b, positive))
      continue;
    forEachIndex({4, 4, 4}, [&](std::vector<int64_t> symbols) {
      for (int64_t &symbol : symbols)
        symbol = symbol * symbol * symbol;
      auto holds = [&](const Size &size) { return size.evaluate(symbols) > 0; };
      if (std::ranges::all_of(positive, holds)) {
        ASSERT_LE(a.evaluate(symbols), b.evaluate(symbols));
      }
    });
  }
  Shape area = {parseSize("s0*s1")};
  EXPECT_TRUE(parseSize("s0 + s1 - 1").isAtMost(area[0], area));
  EXPECT_FALSE(parseSize("s0 + s1 - 1").isAtMost(area[0]));
  EXPECT_FALSE(parseSize("s0 + s1").isAtMost(area[0], area));
}

TEST(Size, RefusesToOverflow) {
  Size large = int64_t{1} << 62;
  EXPECT_TRUE(failsWith("fits in 64 bits", [&] { return large + large; }));
  EXPECT_TRUE(failsWith("fits in 64 bits", [&] {
    return (large * Size::symbol(0)).evaluate(std::vector<int64_t>{2});
  }));
  EXPECT_EQ(product(Shape{large, large, 0}), 0);
}

TEST(Size, SaysWhatIsWrongWithText) {
  EXPECT_TRUE(
      failsWith("expected a number, got 'x'", [] { parseSize("2*x"); }));
  EXPECT_TRUE(failsWith("expected ')'", [] { parseSize("(s0 + 1"); }));
  EXPECT_TRUE(failsWith("fewer parentheses",
                        [] { parseSize(std::string(100000, '(')); }));
}

} // namespace
} // namespace postfuse
