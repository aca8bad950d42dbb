#include "Support/Elements.h"
#include "Support/Physical.h"

#include <cstring>
#include <gtest/gtest.h>

namespace postfuse::test {
namespace {

using enum ElementType;

std::string format(ElementType type, uint64_t bits) {
  Array array = tools::makeArray(type, {});
  std::memcpy(array.data.data(), &bits, array.data.size());
  return tools::formatElement(array, 0);
}

TEST(Elements, FormatsTheEdgesOfEachType) {
  EXPECT_EQ(format(F32, 0x3dcccccd), "0.1");
  EXPECT_EQ(format(F32, 0x80000000), "-0");
  EXPECT_EQ(format(F32, 0x80800000), "-1.1754944e-38");
  EXPECT_EQ(format(F32, 1), "1e-45");
  EXPECT_EQ(format(F32, 0xffc00001), "nan");
  EXPECT_EQ(format(F16, 0x7bff), "65504");
  EXPECT_EQ(format(F16, 0xfc00), "-inf");
  EXPECT_EQ(format(BF16, 0x3fc0), "1.5");
  EXPECT_EQ(format(E4M3, 0x7e), "448");
  EXPECT_EQ(format(E4M3, 0x01), "0.001953125");
  EXPECT_EQ(format(E4M3, 0xff), "nan");
  EXPECT_EQ(format(E5M2, 0x7c), "inf");
  EXPECT_EQ(format(S4, 0xf8), "-8");
  EXPECT_EQ(format(S64, uint64_t{1} << 63), "-9223372036854775808");
  EXPECT_EQ(format(U64, ~uint64_t{0}), "18446744073709551615");
}

TEST(Elements, RandomValuesFillTheirRange) {
  auto rangeOf = [](ElementType type) {
    std::mt19937_64 generator(bitWidth(type));
    Array array = tools::makeRandomArray(type, {{20000}}, generator);
    std::pair<double, double> range = {0, 0};
    for (size_t index = 0; index < tools::elementCount(array); ++index)
      range = {std::min(range.first, tools::valueAt(array, index)),
               std::max(range.second, tools::valueAt(array, index))};
    return range;
  };
  EXPECT_EQ(rangeOf(Bool), std::pair(0.0, 1.0));
  EXPECT_EQ(rangeOf(S4), std::pair(-8.0, 7.0));
  EXPECT_EQ(rangeOf(U8), std::pair(0.0, 255.0));
  EXPECT_EQ(rangeOf(S32), std::pair(-1024.0, 1023.0));
  EXPECT_EQ(rangeOf(E4M3), std::pair(-0.9375, 0.9375));
}

TEST(Physical, PlacesNibblesInBlocksAndKeepsPadding) {
  Array array = tools::makeArray(S4, {{2, 3}});
  std::array<int8_t, 6> values = {1, 2, 3, -4, 5, -6};
  std::memcpy(array.data.data(), values.data(), values.size());
  Layout layout = Layout::parse("Ba2b", 2);
  std::array<uint8_t, 4> memory = {0x77, 0x77, 0x77, 0x77};
  auto *bytes = reinterpret_cast<std::byte *>(memory.data());
  tools::scatter(array, layout, bytes);
  EXPECT_EQ(memory, (std::array<uint8_t, 4>{0x21, 0x5c, 0x73, 0x7a}));
  EXPECT_EQ(tools::gather(S4, array.shape, layout, bytes).data, array.data);
}

} // namespace
} // namespace postfuse::test
