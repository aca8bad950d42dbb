#include "Support/Npy.h"

#include "Fixture.h"
#include "Support/Printing.h"

namespace postfuse::test {
namespace {

using enum ElementType;
using namespace std::string_literals;

std::string makeFile(char version, const std::string &header,
                     const std::string &data) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string makeFile(const std::string &type, const std::string &shape,
                     const std::string &data) {
  return makeFile(1,
                  "{'descr': '" + type +
                      "', 'fortran_order': False, 'shape': " + shape + ", }\n",
                  data);
}

/// The array in `file` as text, or the reason why it is refused.
std::string read(const std::string &file, ElementType type,
                 bool signless = true) {
  std::ostringstream text;
  text << failureOf([&] {
    tools::printArray(
        text, tools::readNpy(std::as_bytes(std::span(file)), type, signless),
        signless);
  });
  return text.str();
}

TEST(Npy, ReadsEachVersionOrderAndByteOrder) {
  for (char version : {1, 2, 3})
    EXPECT_EQ(
        read(makeFile(version,
                      R"({"shape":(2,3),"fortran_order":True,"descr":">i2"})",
                      "\0\1\0\4\0\2\0\5\0\3\1\0"s),
             S16),
        "tensor<2x3xi16> = [1, 2, 3, 4, 5, 256]");
}

TEST(Npy, ReadsScalarsAndEmptyArrays) {
  EXPECT_EQ(read(makeFile("<f2", "()", "\0\x3c"s), F16), "tensor<f16> = [1]");
  EXPECT_EQ(read(makeFile("<f4", "(3, 0)", ""), F32), "tensor<3x0xf32> = []");
}

TEST(Npy, OnlyASignlessIntegerTakesEitherSign) {
  std::string file = makeFile("|u1", "(1,)", "\xff");
  EXPECT_EQ(read(file, S8), "tensor<1xi8> = [-1]");
  EXPECT_EQ(read(file, S8, false), "expected int8, got uint8");
  EXPECT_EQ(read(file, S32), "expected int32 of either sign, got uint8");
  EXPECT_EQ(read(file, BF16), "expected bf16 as the bits of uint16, got uint8");
}

TEST(Npy, ChecksTheRangeOfNibbles) {
  EXPECT_EQ(read(makeFile("|u1", "(2,)", "\x0f\x07"), S4),
            "tensor<2xi4> = [-1, 7]");
  EXPECT_EQ(read(makeFile("|i1", "(1,)", "\x08"), S4),
            "expected 4-bit values, from -8 to 7, got 8");
  EXPECT_EQ(read(makeFile("|u1", "(1,)", "\xf0"), U4, false),
            "expected 4-bit values, from 0 to 15, got 240");
}

TEST(Npy, RefusesMalformedFiles) {
  EXPECT_EQ(read("PK\3\4 an archive", F32), "not a .npy file");
  EXPECT_EQ(read(makeFile(4, "{}", ""), F32),
            "expected .npy version 1, 2 or 3, got 4");
  EXPECT_EQ(read(makeFile(1, "{}", ""), F32),
            "its header lacks the key 'descr'");
  EXPECT_TRUE(contains(read(makeFile("<f4", "(-1,)", ""), F32), "an extent"));
  EXPECT_TRUE(contains(read(makeFile("|O", "(1,)", ""), F32), "of numbers"));
  EXPECT_TRUE(contains(
      read(makeFile("<f4", "(4294967296, 4294967296)", ""), F32), "too large"));
  std::string ones;
  for (int axis = 0; axis < 65; ++axis)
    ones += "1,";
  EXPECT_EQ(read(makeFile("<f4", "(" + ones + ")", "abcd"), F32),
            "expected at most 64 axes, got more");
  std::string whole = makeFile("<f4", "(1,)", "abcd");
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_FALSE(read(whole.substr(0, length), F32).starts_with("tensor"));
}

TEST(Npy, ReadsWhatItWrites) {
  for (size_t number = 0; number < elementTraits.size(); ++number) {
    auto type = static_cast<ElementType>(number);
    std::mt19937_64 generator(number);
    Array array = tools::makeRandomArray(type, {{3, 1, 5}}, generator);
    std::ostringstream stream;
    tools::writeNpy(array, stream);
    std::string file = stream.str();
    EXPECT_EQ((file.size() - array.data.size()) % 64, 0);
    Array copy = tools::readNpy(std::as_bytes(std::span(file)), type, false);
    EXPECT_EQ(copy.shape, array.shape);
    EXPECT_EQ(copy.data, array.data) << nameOf(type);
  }
}

} // namespace
} // namespace postfuse::test
