#include "Core/Index/Canonical.h"
#include "Core/Index/Range.h"
#include "Core/Index/Syntax.h"
#include "Core/Plan/Kernel.h"
#include "Core/Support.h"

#include <algorithm>

namespace postfuse {
namespace {

using Index = std::vector<int64_t>;

constexpr unsigned seedCount = 1500;

Shape randomLoops(Random &random) {
  Shape loops(random.between(1, 2));
  for (Size &loop : loops)
    loop = random.between(1, loops.size() == 1 ? 40 : 9);
  return loops;
}

/// Any map at all, in no canonical form.
IndexMap randomMap(Random &random, const Shape &loops) {
  auto randomField = [&]() -> Field {
    unsigned axis = random.between(0, std::ssize(loops) - 1);
    if (random.between(0, 1))
      return {axis, 1, loops[axis]};
    return {axis, random.between(1, 4), random.between(1, 6)};
  };
  IndexMap map{random.between(-5, 20)};
  for (int64_t count = random.between(0, 3); count > 0; --count) {
    Digit &digit = map.digits.emplace_back();
    digit = {randomField(), random.between(-3, 8)};
    if (random.between(0, 3) != 0)
      continue;
    digit.table.resize(digit.field.extent.constant());
    for (int64_t &entry : digit.table)
      entry = random.between(0, 7) ? random.between(-2, 3) : Digit::outside;
  }
  if (random.between(0, 2) == 0)
    map.guards.push_back(
        {randomField(), random.between(-1, 2), random.between(1, 20)});
  return map;
}

/// Calls `check` with many maps, each with its loops.
void forEachRandomMap(auto check) {
  for (unsigned seed = 0; seed < seedCount && !testing::Test::HasFailure();
       ++seed) {
    Random random(seed);
    Shape loops = randomLoops(random);
    IndexMap map = randomMap(random, loops);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + toString(map, loops));
    check(random, loops, map);
  }
}

IndexMap shuffle(const IndexMap &map, int64_t extent, int64_t groups,
                 const Shape &loops) {
  Division parts = divide(map, groups, loops).value();
  return parts.remainder * (extent / groups) + parts.quotient;
}

/// The quotient and the remainder of a map, as text.
std::string divided(std::string_view map, const Size &divisor,
                    const Shape &loops) {
  std::optional<Division> parts =
      divide(parseIndexMap(map, loops), divisor, loops);
  if (!parts)
    return "fails";
  return toString(parts->quotient, loops) + "; " +
         toString(parts->remainder, loops);
}

std::string confined(std::string_view map, const Size &begin, const Size &end,
                     const Shape &loops) {
  std::optional<IndexMap> result =
      confine(parseIndexMap(map, loops), begin, end, loops);
  return result ? toString(*result, loops) : "fails";
}

const Size s0 = Size::symbol(0);
const Size s1 = Size::symbol(1);

TEST(IndexMap, CanonicalFormKeepsValuesAndIsStable) {
  forEachRandomMap([](Random &, const Shape &loops, const IndexMap &map) {
    IndexMap simple = canonical(map, loops);
    forEachIndex(loops, [&](const Index &index) {
      ASSERT_EQ(simple.at(index), map.at(index));
    });
    EXPECT_EQ(toString(canonical(simple, loops), loops),
              toString(simple, loops));
  });
}

TEST(IndexMap, AddsAndMultiplies) {
  forEachRandomMap([](Random &random, const Shape &loops, const IndexMap &map) {
    IndexMap other = randomMap(random, loops);
    int64_t factor = random.between(-2, 3);
    IndexMap result = map * factor + other;
    forEachIndex(loops, [&](const Index &index) {
      std::optional<int64_t> expected;
      if (map.at(index) && other.at(index))
        expected = *map.at(index) * factor + *other.at(index);
      ASSERT_EQ(result.at(index), expected);
    });
  });
}

TEST(IndexMap, RangeIsExact) {
  forEachRandomMap([](Random &, const Shape &loops, const IndexMap &map) {
    std::vector<int64_t> values;
    forEachIndex(loops, [&](const Index &index) {
      if (std::optional<int64_t> value = map.at(index))
        values.push_back(*value);
    });
    Range expected = Range::empty();
    if (!values.empty())
      expected = {std::ranges::min(values), std::ranges::max(values)};
    EXPECT_EQ(rangeOf(map, loops), expected);
  });
}

TEST(IndexMap, RangeOfALongLoopIsExact) {
  Shape loops = {int64_t{1} << 40};
  IndexMap map = parseIndexMap(
      "i0 % 16 + 1000*(i0 / 16) where 5 <= i0 < 160000000003", loops);
  EXPECT_EQ(rangeOf(map, loops), (Range{5, 10000000000002}));
}

TEST(IndexMap, DividesAtEveryIndex) {
  forEachRandomMap([](Random &random, const Shape &loops, IndexMap map) {
    map = map + (random.between(0, 3) - rangeOf(map, loops)->least);
    int64_t divisor = random.between(1, 8);
    std::optional<Division> parts = divide(map, divisor, loops);
    ASSERT_TRUE(parts || loops.size() > 1);
    if (!parts)
      return;
    forEachIndex(loops, [&](const Index &index) {
      std::optional<int64_t> value = map.at(index);
      ASSERT_EQ(parts->quotient.at(index),
                value ? std::optional(*value / divisor) : std::nullopt);
      ASSERT_EQ(parts->remainder.at(index),
                value ? std::optional(*value % divisor) : std::nullopt);
    });
  });
}

TEST(IndexMap, ConfinesAtEveryIndex) {
  forEachRandomMap([](Random &random, const Shape &loops, const IndexMap &map) {
    int64_t begin = random.between(-5, 20);
    int64_t end = begin + random.between(0, 40);
    std::optional<IndexMap> result = confine(map, begin, end, loops);
    ASSERT_TRUE(result || loops.size() > 1);
    if (!result)
      return;
    forEachIndex(loops, [&](const Index &index) {
      std::optional<int64_t> value = map.at(index);
      ASSERT_EQ(result->at(index),
                value >= begin && value < end ? value : std::nullopt);
    });
  });
}

TEST(IndexMap, TextGivesTheSameMap) {
  forEachRandomMap([](Random &random, const Shape &loops, IndexMap map) {
    EXPECT_EQ(parseIndexMap(toString(map, loops), loops), map);
    map = map * (s0 * random.between(-2, 2) + random.between(-2, 2));
    EXPECT_EQ(parseIndexMap(toString(map, loops), loops), map);
  });
}

TEST(IndexMap, AViewAndItsInverseCancel) {
  for (int64_t extent = 1; extent <= 36; ++extent) {
    Shape loops = {extent};
    IndexMap loop = IndexMap::loop(0, extent);
    for (int64_t groups = 1; groups <= extent; ++groups) {
      if (extent % groups != 0)
        continue;
      IndexMap shuffled = shuffle(loop, extent, groups, loops);
      EXPECT_EQ(shuffle(shuffled, extent, extent / groups, loops), loop);
      for (int64_t block : {3, 4, 16}) {
        Division parts = divide(shuffled, block, loops).value();
        IndexMap joined = parts.quotient * block + parts.remainder;
        EXPECT_EQ(toString(canonical(joined, loops), loops),
                  toString(shuffled, loops))
            << extent << " in blocks of " << block;
      }
    }
  }
}

TEST(IndexMap, DividesWithoutTablesWhereItCan) {
  EXPECT_EQ(divided("i0", 16, {17}), "i0 / 16; i0 % 16");
  EXPECT_EQ(divided("31 - i0", 16, {32}), "1 - (i0 / 16); 15 - (i0 % 16)");
  EXPECT_EQ(divided("12*i0 + i1", 4, {5, 12}), "3*i0 + i1 / 4; i1 % 4");
  EXPECT_EQ(divided("-11 + 10*i0 + i1 where 1 <= i1 < 11", 10, {5, 12}),
            "-1 + i0 where 1 <= i1 < 11; -1 + i1 where 1 <= i1 < 11");
  EXPECT_EQ(divided("6*i0 + i1", 4, {4, 6}), "fails");
}

TEST(IndexMap, DividesSymbolicExtents) {
  EXPECT_EQ(divided("i0", 16, {s0}), "i0 / 16; i0 % 16");
  EXPECT_EQ(divided("i0", s1, {s0 * s1}), "i0 / s1; i0 % s1");
  EXPECT_EQ(divided("(s1 + 2)*i0 + i1", s1 + 2, {s0, s1 + 2}), "i0; i1");
  EXPECT_EQ(divided("s0*s1 - 1 - s1*i0 - i1", s1, {s0, s1}),
            "s0 - 1 - i0; s1 - 1 - i1");
  EXPECT_EQ(divided("1 + i0", 4, {s0}),
            "[0, 0, 0, 1][i0 % 4] + i0 / 4; [1, 2, 3, 0][i0 % 4]");
  EXPECT_EQ(divided("i0 / 8", 8, {11 - s0}), "0; i0 / 8 % 8");
  EXPECT_EQ(divided("s1*i0 + i1", 4, {s0, s1}), "fails");
}

TEST(IndexMap, ConfinesWithGuardsWhereItCan) {
  EXPECT_EQ(confined("-2 + i0", 0, s0, {s0 + 3}),
            "-2 + i0 where 2 <= i0 < s0 + 2");
  EXPECT_EQ(confined("s0 - i0", 0, s0, {s0 + 3}),
            "s0 - i0 where 1 <= i0 < s0 + 1");
  EXPECT_EQ(confined("i0", 0, s0, {16 * s1}), "i0 where 0 <= i0 < s0");
  EXPECT_EQ(confined("-1 + 2*i0", 0, 2 * s0, {s0 + 2}),
            "-1 + 2*i0 where 1 <= i0 < s0 + 1");
  EXPECT_EQ(confined("16*i0 + i1", 0, 32, {3, 16}),
            "16*i0 + i1 where 0 <= i0 < 2");
  EXPECT_EQ(confined("16*i0 + i1", 0, 33, {3, 16}), "fails");
}

TEST(IndexMap, AllowsForASymbolOfZero) {
  EXPECT_EQ(divided("i0", 4, {5 - s0}), "i0 / 4; i0 % 4");
  EXPECT_EQ(divided("i0", 4, {4 - s0}), "0; i0");
  EXPECT_EQ(divided("i0", s0 + 1, {2}), "i0 / (s0 + 1); i0 % (s0 + 1)");
  EXPECT_EQ(divided("i0", 1, {1 - s0}), "i0; 0");
  // The loop that the map does not move with may be an empty reduction.
  EXPECT_EQ(confined("0", 0, s0, {1, s0}), "0 where 0 <= i0 < s0");
}

TEST(IndexMap, HasNoNegativeExtents) {
  Shape loops = {2 * s0 - 2};
  Division parts = divide(IndexMap::loop(0, loops[0]), 1 - s0, loops).value();
  EXPECT_EQ(toString(parts.quotient, loops), "0 where 0 <= i0 < 0");
}

TEST(IndexMap, ResolvesToNoUnitOfZero) {
  Kernel kernel{.loops = {4}};
  kernel.loads.push_back({.map = {.guards = {{{0, s0, 1}, 0, 0}}}});
  EXPECT_EQ(kernel.resolve(Index{0}).loads[0].map.guards,
            (std::vector<Guard>{{{0, 1, 4}, 0, 0}}));
}

TEST(IndexMap, ResolvesToEmptyLoops) {
  Kernel kernel{.loops = {4, s0 * s1}, .reducedAxes = 1};
  kernel.loads.push_back(
      {.map = parseIndexMap("i0 + s0*(i1 % s1) + i1 / s1", kernel.loops)});
  Kernel empty = kernel.resolve(Index{0, 0});
  EXPECT_TRUE(empty.loads[0].map.uses(1));
  EXPECT_EQ(rangeOf(empty.loads[0].map, empty.loops), Range::empty());

  Kernel full = kernel.resolve(Index{1, 6});
  EXPECT_EQ(toString(full.loads[0].map, full.loops), "i0 + i1");
}

} // namespace
} // namespace postfuse
