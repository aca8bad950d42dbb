// The oracle is arithmetic on 128 bits, where nothing overflows.

#include "Expand/Integers.h"
#include "Expand/Quantization.h"
#include "Formula.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace postfuse::test {
namespace {

using enum ElementType;
using integer::Rounding;

Int128 shifted(Int128 x, int amount, Rounding rounding) {
  Int128 unit = Int128{1} << amount;
  Int128 floor = x >> amount;
  Int128 twiceFraction = 2 * (x - floor * unit);
  if (rounding == Rounding::Floor || twiceFraction < unit)
    return floor;
  if (rounding == Rounding::HalfUp || twiceFraction > unit)
    return floor + 1;
  return floor + (rounding == Rounding::HalfAway ? x > 0 : floor & 1);
}

/// Calls `check` with each amount from below 0 to past `greatest`, clamped, and
/// with a function that runs `body` on the carriers it is given. That happens
/// once with a constant amount and once with a loaded one.
void forEachAmount(std::vector<ElementType> types, int greatest,
                   const auto &body, const auto &check) {
  types.insert(types.begin(), S32);
  Formula loaded(
      types, [&](const auto &x) { return body(TypedScalar{x[0], S32}, x); });
  for (int amount = -1; amount <= greatest + 1; ++amount) {
    Formula constant(types, [&](const auto &x) {
      return body(TypedScalar{x[0].builder->i32(amount), S32}, x);
    });
    for (const Formula *formula : {&loaded, &constant})
      check(std::clamp(amount, 0, greatest), [&](auto... carriers) {
        return (*formula)({carrierBits(amount, S32), carriers...});
      });
  }
}

/// Awkward values, and those at and beside the ties of a shift by `amount`.
std::vector<uint64_t> aroundTies(ElementType type, int amount) {
  std::vector<uint64_t> carriers = awkwardCarriers(type, 20);
  for (int halves : {-5, -3, -1, 1, 3, 5})
    for (int step : {-1, 0, 1})
      carriers.push_back(
          carrierBits(halves * (Int128{1} << amount) / 2 + step, type));
  return carriers;
}

/// `oracle` takes a value and an amount.
void checkShift(ElementType type, const auto &shift, const auto &oracle) {
  forEachAmount(
      {type}, valueWidth(type) - 1,
      [&](TypedScalar amount, const auto &x) { return shift(x[1], amount); },
      [&](int amount, const auto &run) {
        for (uint64_t x : aroundTies(type, amount))
          ASSERT_EQ(run(x),
                    carrierBits(oracle(integerValue(x, type), amount), type))
              << nameOf(type) << " " << x << " by " << amount;
      });
}

TEST(Integers, LeftShiftsWrap) {
  for (ElementType type : integerTypes())
    checkShift(
        type,
        [&](Scalar x, TypedScalar by) {
          return integer::shiftLeft(x, type, by);
        },
        [](Int128 x, int amount) { return x * (Int128{1} << amount); });
}

TEST(Integers, RightShiftsRoundWithoutOverflow) {
  for (ElementType type : integerTypes())
    for (Rounding rounding : {Rounding::Floor, Rounding::HalfUp,
                              Rounding::HalfAway, Rounding::HalfEven}) {
      SCOPED_TRACE(static_cast<int>(rounding));
      checkShift(
          type,
          [&](Scalar x, TypedScalar by) {
            return integer::shiftRight(x, type, by, rounding);
          },
          [&](Int128 x, int amount) { return shifted(x, amount, rounding); });
      checkShift(
          type,
          [&](Scalar x, TypedScalar by) {
            return integer::shiftRightLogical(x, type, by, rounding);
          },
          [&](Int128 x, int amount) {
            Int128 bits = x & ((Int128{1} << valueWidth(type)) - 1);
            return shifted(bits, amount, rounding);
          });
    }
}

void checkFixedPoint(Scalar (*multiply)(Scalar, Scalar, TypedScalar),
                     Int128 (*oracle)(Int128 x, Int128 product, int shift)) {
  std::vector<uint64_t> multipliers = awkwardCarriers(S32, 6);
  multipliers.push_back(1 << 30);
  forEachAmount(
      {S32, S32}, 62,
      [&](TypedScalar shift, const auto &x) {
        return multiply(x[1], x[2], shift);
      },
      [&](int shift, const auto &run) {
        for (uint64_t x : aroundTies(S32, shift % 30))
          for (uint64_t multiplier : multipliers) {
            Int128 value = integerValue(x, S32);
            Int128 product = value * integerValue(multiplier, S32);
            ASSERT_EQ(run(x, multiplier),
                      carrierBits(oracle(value, product, shift), S32))
                << x << " * " << multiplier << " >> " << shift;
          }
      });
}

TEST(Integers, FixedPointSingle) {
  checkFixedPoint(integer::multiplyRoundingSingle,
                  [](Int128, Int128 product, int shift) {
                    return shifted(product, shift, Rounding::HalfUp);
                  });
}

TEST(Integers, FixedPointDouble) {
  checkFixedPoint(integer::multiplyRoundingDouble,
                  [](Int128 x, Int128 product, int shift) {
                    if (shift > 31)
                      product += x < 0 ? -(1 << 30) : 1 << 30;
                    return shifted(product, shift, Rounding::HalfUp);
                  });
}

TEST(Integers, FixedPointTwice) {
  checkFixedPoint(integer::multiplyRoundingTwice,
                  [](Int128, Int128 product, int shift) {
                    int first = std::min(shift, 31);
                    return shifted(shifted(product, first, Rounding::HalfUp),
                                   shift - first, Rounding::HalfAway);
                  });
}

void checkZeroPoints(ElementType from, ElementType pointType, ElementType to) {
  Formula formula({from, pointType, pointType}, [&](const auto &x) {
    auto [value, type] =
        applyParameters({.input = {x[0], from},
                         .inputZeroPoint = TypedScalar{x[1], pointType},
                         .outputZeroPoint = TypedScalar{x[2], pointType}},
                        to);
    return convert(value, type, to);
  });
  std::vector<uint64_t> points = awkwardCarriers(pointType, 1);
  for (uint64_t x : awkwardCarriers(from, 3))
    for (uint64_t before : points)
      for (uint64_t after : points) {
        Int128 exact = integerValue(x, from) - integerValue(before, pointType) +
                       integerValue(after, pointType);
        ASSERT_EQ(
            formula({x, before, after}),
            carrierBits(std::clamp<Int128>(exact, leastOf(to), greatestOf(to)),
                        to))
            << nameOf(from) << " to " << nameOf(to) << ": " << x << " - "
            << before << " + " << after;
      }
}

TEST(Integers, ZeroPointsAloneAreExact) {
  for (ElementType from : {S8, S32, U32, S64, U64})
    for (ElementType pointType : {U8, S32, S64, U64})
      for (ElementType to : {U8, S32, U32, S64, U64})
        checkZeroPoints(from, pointType, to);
}

} // namespace
} // namespace postfuse::test
