// The oracle works on exact values, and finds the nearest narrow float by
// searching a list of them all.

#include "Core/Scalar/ScalarOps.h"
#include "Expand/Activations.h"
#include "Formula.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

namespace postfuse::test {
namespace {

using enum ElementType;

/// The finite values of a narrow float from 0 up, indexed by their code, and
/// then the value that the next code would have.
const std::vector<long double> &ladderOf(ElementType type) {
  static std::map<ElementType, std::vector<long double>> ladders;
  std::vector<long double> &ladder = ladders[type];
  if (ladder.empty()) {
    while (std::isfinite(exactValue(ladder.size(), type)))
      ladder.push_back(exactValue(ladder.size(), type));
    ladder.push_back(2 * ladder.back() - ladder[ladder.size() - 2]);
  }
  return ladder;
}

long double nearestFloat(long double value, ElementType type, bool saturate) {
  if (std::isnan(value))
    return value;
  if (type == F32)
    return static_cast<float>(
        saturate ? std::clamp<long double>(value, -FLT_MAX, FLT_MAX) : value);
  const std::vector<long double> &ladder = ladderOf(type);
  long double magnitude =
      std::min(std::abs(value), ladder[ladder.size() - (saturate ? 2 : 1)]);
  size_t code = std::ranges::lower_bound(ladder, magnitude) - ladder.begin();
  if (code > 0) {
    long double middle = (ladder[code - 1] + ladder[code]) / 2;
    code -= magnitude < middle || (magnitude == middle && code % 2);
  }
  return std::copysign(exactValue(code, type), value);
}

long double saturated(long double whole, ElementType type) {
  return std::isnan(whole)
             ? 0
             : std::clamp<long double>(whole, leastOf(type), greatestOf(type));
}

struct Conversion {
  Scalar (*formula)(Scalar, ElementType, ElementType);
  long double (*oracle)(long double, ElementType, ElementType);
};

template <bool Saturate>
long double reorderOracle(long double value, ElementType, ElementType to) {
  if (isFloat(to))
    return nearestFloat(value, to, Saturate);
  return to == Bool ? value != 0 : saturated(std::nearbyint(value), to);
}

long double castOracle(long double value, ElementType from, ElementType to) {
  if (isFloat(to))
    return nearestFloat(value, to, false);
  if (isFloat(from))
    return saturated(std::trunc(value), to);
  return exactValue(carrierBits(static_cast<Int128>(value), to), to);
}

std::vector<uint64_t> everyValueOf(ElementType type) {
  std::vector<uint64_t> carriers(size_t{1} << bitWidth(type));
  for (size_t bits = 0; bits < carriers.size(); ++bits)
    carriers[bits] = type == Bool ? bits : carrierBits(bits, type);
  return carriers;
}

/// Values at which the conversion to `type` steps or saturates. For an integer
/// type these are the ones near a power of two, or near 0.
std::vector<long double> boundariesOf(ElementType type) {
  std::vector<long double> boundaries;
  if (isFloat(type) && type != F32) {
    const std::vector<long double> &ladder = ladderOf(type);
    for (size_t code = 1; code < ladder.size(); ++code)
      boundaries.push_back((ladder[code - 1] + ladder[code]) / 2);
    return boundaries;
  }
  for (int power = 0; power <= 64; ++power) {
    long double base = std::ldexp(1.0L, power);
    long double tieOfF32 = base * 0x1p-24L;
    for (long double offset :
         {-1.5L, -0.5L, 0.0L, 0.5L, -tieOfF32 / 2, tieOfF32, 3 * tieOfF32})
      boundaries.push_back(base + offset);
  }
  return boundaries;
}

/// Elements of the wide type `from` at and beside each boundary of `to`.
std::vector<uint64_t> aroundBoundaries(ElementType from, ElementType to) {
  std::vector<uint64_t> carriers = awkwardCarriers(from, 300);
  for (long double boundary : boundariesOf(to)) {
    if (from != F32 && (boundary < 1 || boundary > 0x1p64L))
      continue;
    for (long double value : {boundary, -boundary}) {
      Int128 bits = from == F32 ? floatToBits(static_cast<float>(value))
                                : static_cast<Int128>(value);
      for (int step : {-1, 0, 1})
        carriers.push_back(carrierBits(bits + step, from));
    }
  }
  return carriers;
}

void check(Conversion conversion, ElementType from, ElementType to,
           std::span<const uint64_t> carriers) {
  Formula formula({from}, [&](const auto &x) {
    return conversion.formula(x[0], from, to);
  });
  // Conversions have to be exact however FMulAdd is done.
  bool fuses = true;
  for (uint64_t carrier : carriers) {
    fuses = !fuses;
    uint64_t result =
        formula({carrier}, fuses ? MulAdd::Fused : MulAdd::Unfused);
    long double found = exactValue(result, to);
    long double expected =
        conversion.oracle(exactValue(carrier, from), from, to);
    bool signAgrees =
        !isFloat(to) || std::signbit(found) == std::signbit(expected);
    bool agrees = std::isnan(expected) ? std::isnan(found)
                                       : found == expected && signAgrees;
    if (!agrees || result != carrierBits(result, to))
      FAIL() << nameOf(from) << " 0x" << std::hex << carrier << " to "
             << nameOf(to) << ": found 0x" << result << ", which is " << found
             << ", expected " << expected;
  }
}

/// Checks every pair of types. All 65,536 values of a 16-bit type go only to
/// the types that `isExhaustive` picks.
void checkAllPairs(Conversion conversion,
                   bool (*isExhaustive)(ElementType, ElementType)) {
  for (ElementType from : allTypes())
    for (ElementType to : allTypes()) {
      if (bitWidth(from) > 16)
        check(conversion, from, to, aroundBoundaries(from, to));
      else if (bitWidth(from) < 16 || isExhaustive(from, to))
        check(conversion, from, to, everyValueOf(from));
      else
        check(conversion, from, to, awkwardCarriers(from, 1000));
    }
}

TEST(Conversions, ReorderRoundsOnceAndSaturatesIntegers) {
  checkAllPairs({convert, reorderOracle<false>},
                [](ElementType, ElementType) { return true; });
}

TEST(Conversions, SaturationClampsFloats) {
  checkAllPairs({convertSaturating, reorderOracle<true>},
                [](ElementType, ElementType to) { return isFloat(to); });
}

TEST(Conversions, CastWrapsIntegersAndTruncatesFloats) {
  checkAllPairs({castElement, castOracle},
                [](ElementType, ElementType to) { return !isFloat(to); });
}

TEST(Conversions, ConstantsAreCarriers) {
  ProgramBuilder builder;
  for (ElementType type : allTypes())
    for (uint64_t bits : awkwardCarriers(type, 20))
      EXPECT_EQ(builder.constantBits(carrierConstant(builder, type, bits)),
                bits);
  EXPECT_EQ(builder.constantBits(carrierConstant(builder, S4, 0x1F)),
            0xFFFFFFFF);
  EXPECT_EQ(builder.constantBits(carrierConstant(builder, Bool, 2)), 1);
}

TEST(Conversions, CommonOnesAreShort) {
  auto steps = [](ElementType from, ElementType to) {
    return Formula({from},
                   [&](const auto &x) { return convert(x[0], from, to); })
        .steps();
  };
  EXPECT_LE(steps(F32, U8), 5);
  EXPECT_LE(steps(F32, S8), 6);
  EXPECT_LE(steps(F32, F16), 1);
  EXPECT_LE(steps(F32, BF16), 7);
  EXPECT_LE(steps(F32, E4M3), 12);
  EXPECT_LE(steps(S32, S8), 2);
}

TEST(Conversions, KnownBoundsSpareClampsAndWraps) {
  Formula shift({S32}, [](const auto &x) {
    return convert(linear(convert(x[0], S32, F32), 0x1p-15F, -0.25F), F32, S32);
  });
  EXPECT_EQ(shift.steps(), 4);
  Formula narrow({S32}, [](const auto &x) {
    return castElement(clamp(x[0], -128, 127), S32, S8);
  });
  EXPECT_EQ(narrow.steps(), 2);
}

} // namespace
} // namespace postfuse::test
