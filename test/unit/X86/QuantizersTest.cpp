#include "Runtime/Cpu/Schedule/Quantizers.h"

#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/ByteFunctions.h"
#include "X86/Harness.h"

#include <cmath>

namespace postfuse::cpu::test {
namespace {

using enum ElementType;

/// Spells a quantizer as the expansion of a conversion does.
struct Spelling {
  explicit Spelling(Random &random)
      : scale(std::ldexp(draw(random, 1 << 23, (1 << 24) - 1),
                         pick(random, {-30, -30, -24, -20, -70, 30}))),
        zeroPoint(pick<float>(random, {0, 0, 3, 128, -7, 0.5})),
        isSigned(draw(random, 0, 1)), roundsFirst(draw(random, 0, 1)),
        clamps(draw(random, 0, 3)) {}

  Scalar quantize(Scalar x) const {
    if (clamps & 1)
      x = maximum(x, 0.0F);
    if (clamps & 2)
      x = minimum(x, scale * 40.3F);
    x = x / scale;
    x = (roundsFirst ? roundEven(x) : x) + zeroPoint;
    x = isSigned ? clamp(select(isNaN(x), 0, x), INT8_MIN, INT8_MAX)
                 : minimum(select(x > 0, x, 0), UINT8_MAX);
    return floatToInt(roundEven(x));
  }

  float scale, zeroPoint;
  bool isSigned, roundsFirst;
  int64_t clamps;
};

/// Rows of 53 have whole vectors and a tail, which are packed in other ways.
TEST(Quantizers, KeepEveryResult) {
  constexpr int64_t levels = 600, neighbours = 53;
  for (uint64_t seed = 0; seed < 32; ++seed) {
    KernelCase test({levels, neighbours}, seed);
    const Spelling spelling(test.random);
    const Scalar tie =
        (intToFloat(test.offset(S32, test.loop(0))) - (levels + 1) / 2.0F) *
        spelling.scale;
    const Scalar nearTie =
        asFloat(asBits(tie) + test.offset(S32, test.loop(1)) - neighbours / 2);
    const IndexMap rows = test.loop(0) * (neighbours + 3) + test.loop(1);
    for (const Scalar x : {nearTie, test.load(F32, rows)}) {
      const Scalar level = spelling.quantize(x);
      test.store(spelling.isSigned ? S8 : U8, rows, level);
      test.store(F32, rows, intToFloat(level) - spelling.zeroPoint);
    }
    for (const Target &target : availableTargets())
      ASSERT_TRUE(test.agrees(target)) << seed;
  }
}

/// Three more quantizers, with a rational function and a product between them.
Scalar requantize(Random &random, Scalar level) {
  const auto again = [&](Scalar x) {
    Spelling spelling(random);
    spelling.scale = draw(random, 3, 99) / 50.0F;
    return spelling.quantize(x);
  };
  const Scalar x = (intToFloat(level) - 3) * 0.37F;
  const Scalar gate = intToFloat(again(x * 40 / (absolute(x) + 9)));
  return again(intToFloat(again(x * gate * 0.05F)) * -0.8F + x);
}

TEST(Quantizers, InARowAreLookedUp) {
  for (uint64_t seed = 0; seed < 48; ++seed) {
    KernelCase test({50, 53}, seed);
    const IndexMap rows = test.loop(0) * 56 + test.loop(1);
    Spelling first(test.random);
    first.scale = 7.3F;
    const Scalar level =
        seed % 3 ? test.load(seed % 3 == 1 ? U8 : S8, rows)
                 : first.quantize(intToFloat(test.offset(S32, rows) - 1400));
    const Scalar last = requantize(test.random, level);
    test.store(S8, rows, last);
    test.store(S32, rows, last + level);
    for (const Target &target : availableTargets())
      ASSERT_TRUE(test.agrees(target)) << seed;
  }

  Random random(0); // NOLINT(bugprone-random-generator-seed)
  ProgramBuilder builder;
  std::array results = {
      requantize(random, builder.input(Primitive::Load, ScalarType::I32)).id};
  Program program = builder.extract(results);
  std::map<ValueId, Levels> levels = shortenQuantizers(program, results);
  levels[0] = {0, UINT8_MAX};
  EXPECT_EQ(tabulateByteFunctions(program, results, levels, 32).size(), 1);
  EXPECT_EQ(
      std::ranges::count(program, Primitive::FDiv, &Instruction::primitive), 0);
}

TEST(Quantizers, LeaveNoDivision) {
  ProgramBuilder builder;
  const Scalar x = builder.input(Primitive::Load, ScalarType::F32);
  const Scalar level = roundEven(maximum(x, 0.0F) / 0.3F);
  std::array results = {
      floatToInt(roundEven(minimum(select(level > 0, level, 0), 255))).id};
  Program program = builder.extract(results);
  const std::map<ValueId, Levels> levels = shortenQuantizers(program, results);
  EXPECT_EQ(levels.at(results[0]).fittingByte(), U8);
  for (const Primitive gone : {Primitive::FDiv, Primitive::FMax})
    EXPECT_EQ(std::ranges::count(program, gone, &Instruction::primitive), 0);
}

} // namespace
} // namespace postfuse::cpu::test
