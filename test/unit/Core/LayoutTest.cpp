#include "Core/Index/Padding.h"
#include "Core/Support.h"

namespace postfuse {
namespace {

using Index = std::vector<int64_t>;

IndexMap offsetMap(const Layout &layout, const Shape &shape,
                   const Shape &padded) {
  std::vector<IndexMap> coordinates;
  coordinates.reserve(shape.size());
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    coordinates.push_back(IndexMap::loop(axis, shape[axis]));
  return layout.offset(coordinates, padded, shape).value();
}

void expectOffsets(std::string_view tag, const Shape &shape, auto formula) {
  Layout layout = Layout::parse(tag, shape.size());
  IndexMap map = offsetMap(layout, shape, paddedShape(layout, shape));
  forEachIndex(shape, [&](const Index &index) {
    ASSERT_EQ(map.at(index), formula(index)) << tag;
  });
}

TEST(Layout, GivesTheOffsetsOfOneDNN) {
  Shape shape = {18, 19, 2, 3};
  expectOffsets("abcd", shape, [](const Index &i) {
    return 114 * i[0] + 6 * i[1] + 3 * i[2] + i[3];
  });
  expectOffsets("acdb", shape, [](const Index &i) {
    return 114 * i[0] + i[1] + 57 * i[2] + 19 * i[3];
  });
  expectOffsets("aBcd16b", shape, [](const Index &i) {
    return 192 * i[0] + 96 * (i[1] / 16) + 48 * i[2] + 16 * i[3] + i[1] % 16;
  });
  expectOffsets("ABcd16b16a", shape, [](const Index &i) {
    int64_t block = 12 * (i[0] / 16) + 6 * (i[1] / 16) + 3 * i[2] + i[3];
    return 256 * block + 16 * (i[1] % 16) + i[0] % 16;
  });
  expectOffsets("BA16a64b4a", {100, 70}, [](const Index &i) {
    int64_t block = 2 * (i[1] / 64) + i[0] / 64;
    return 4096 * block + 256 * (i[0] % 64 / 4) + 4 * (i[1] % 64) + i[0] % 4;
  });
}

TEST(Layout, ReadsAliases) {
  struct Alias {
    const char *name;
    const char *tag;
    unsigned rank;
  };
  for (auto [name, tag, rank] :
       std::initializer_list<Alias>{{"x", "a", 1},
                                    {"cn", "ba", 2},
                                    {"nhwc", "acdb", 4},
                                    {"chwn", "bcda", 4},
                                    {"nChw16c", "aBcd16b", 4},
                                    {"hwio", "cdba", 4},
                                    {"OIhw4i16o4i", "ABcd4b16a4b", 4},
                                    {"hwigo", "decab", 5},
                                    {"gOIdhw8i8o", "aBCdef8c8b", 6},
                                    {"ntc", "bac", 3},
                                    {"ldigo", "abcde", 5},
                                    {"ldgoi", "abdec", 5},
                                    {"ldOi32o", "abDc32d", 4},
                                    {"abx", "a", 1},
                                    {"axb", "ab", 2},
                                    {"axb", "acdeb", 5},
                                    {"xba", "cba", 3},
                                    {"aBx16b", "aBcd16b", 4}})
    EXPECT_EQ(Layout::parse(name, rank), Layout::parse(tag, rank)) << name;
  EXPECT_EQ(Layout::parse("nchw", 4), Layout());
}

TEST(Layout, SaysWhatIsWrongWithATag) {
  auto refuses = [](const char *tag, unsigned rank, const char *reason) {
    return failsWith(reason, [&] { Layout::parse(tag, rank); });
  };
  EXPECT_TRUE(refuses("nhwc", 3, "with 3 axes, got 'nhwc' with 4"));
  EXPECT_TRUE(refuses("", 2, "with 2 axes"));
  EXPECT_TRUE(refuses("aab", 3, "names each axis once"));
  EXPECT_TRUE(refuses("aB", 2, "upper case"));
  EXPECT_TRUE(refuses("ab8b", 2, "upper case"));
  EXPECT_TRUE(refuses("aB0b", 2, "expected a block"));
  EXPECT_TRUE(refuses("aB8", 2, "expected a block"));
  EXPECT_TRUE(refuses("aB8c", 2, "expected a block"));
  EXPECT_TRUE(refuses("aB99999999999999999999b", 2, "expected a block"));
  EXPECT_TRUE(refuses("aB9999999999b9999999999b", 2, "64 bits"));
}

TEST(Layout, FillsItsFootprintWithEachPaddedElementOnce) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Layout layout;
    Shape shape(random.between(1, 3));
    for (unsigned axis = 0; axis < shape.size(); ++axis) {
      shape[axis] = random.between(0, 7);
      layout.order.insert(layout.order.begin() + random.between(0, axis), axis);
    }
    layout.blocks.resize(random.between(0, 3));
    for (Layout::Block &block : layout.blocks) {
      block.axis = random.between(0, std::ssize(shape) - 1);
      block.extent = random.between(1, 4);
    }
    Shape padded = paddedShape(layout, shape);
    IndexMap map = offsetMap(layout, padded, padded);
    std::vector<int> uses(layout.footprint(padded).constant());
    forEachIndex(padded,
                 [&](const Index &index) { ++uses.at(map.at(index).value()); });
    EXPECT_EQ(uses, std::vector<int>(uses.size(), 1));
  }
}

TEST(Layout, SymbolicOffsetsResolveToTheStaticOnes) {
  Layout layout = Layout::parse("BA2a3b4a", 2);
  Shape shape = {Size::symbol(0), Size::symbol(1)};
  IndexMap map =
      offsetMap(layout, shape, {8 * Size::symbol(2), 3 * Size::symbol(3)});
  forEachIndex({20, 8}, [&](const Index &extents) {
    Shape known = {extents[0], extents[1]};
    IndexMap expected = offsetMap(layout, known, paddedShape(layout, known));
    IndexMap resolved = map.resolve(Index{
        extents[0], extents[1], (extents[0] + 7) / 8, (extents[1] + 2) / 3});
    forEachIndex(known, [&](const Index &index) {
      ASSERT_EQ(resolved.at(index), expected.at(index));
    });
  });
}

TEST(Layout, StridesSpanUpToTheLastElement) {
  Layout layout{.strides = {1, 10}};
  Shape shape = {3, 4};
  EXPECT_EQ(layout.footprint(shape), 33);
  EXPECT_EQ(layout.footprint(Shape{0, 4}), 0);
  EXPECT_EQ(offsetMap(layout, shape, shape).at(Index{2, 3}), 32);
}

} // namespace
} // namespace postfuse
