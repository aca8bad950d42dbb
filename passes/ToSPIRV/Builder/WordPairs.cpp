#include "ToSPIRV/Builder/WordPairs.h"

#include "Core/Support/Error.h"
#include "ToSPIRV/Builder/Builder.h"

#include <algorithm>
#include <map>
#include <set>

namespace postfuse::shader {

Value joinWords(const Value &low, const Value &high) {
  return low.builder->apply("CompositeConstruct", Kind::I64, {low, high});
}

Value lowWord(const Value &pair) {
  if (pair.known)
    return pair.builder->i32(*pair.known);
  return pair.builder->extract({pair.builder, pair.handle, {Kind::I32, 2}}, 0);
}

Value highWord(const Value &pair) {
  if (pair.known)
    return pair.builder->i32(*pair.known >> 32);
  return pair.builder->extract({pair.builder, pair.handle, {Kind::I32, 2}}, 1);
}

namespace pairs {
namespace {

constexpr float wordRange = 0x1p32F;

Value oneIf(const Value &condition) {
  return select(condition, condition.builder->i32(1), 0);
}

Value unary(std::string_view name, Kind result, const Value &operand) {
  return operand.builder->apply(name, result, {operand});
}

Value add(const Value &x, const Value &y) {
  Value low = lowWord(x) + lowWord(y);
  Value carry = oneIf(lessUnsigned(low, lowWord(x)));
  return joinWords(low, highWord(x) + highWord(y) + carry);
}

Value subtract(const Value &x, const Value &y) {
  Value borrow = oneIf(lessUnsigned(lowWord(x), lowWord(y)));
  return joinWords(lowWord(x) - lowWord(y), highWord(x) - highWord(y) - borrow);
}

Value multiply(const Value &x, const Value &y) {
  return joinWords(lowWord(x) * lowWord(y),
                   x.builder->multiplyHigh(lowWord(x), lowWord(y)) +
                       lowWord(x) * highWord(y) + highWord(x) * lowWord(y));
}

/// The amount of a shift, in parts that are each less than a word.
struct Amount {
  explicit Amount(const Value &pair)
      : bits(lowWord(pair) & 31), rest(bits ^ 31),
        isShort(equal(lowWord(pair) & 32, 0)) {}

  Value bits;
  /// With one more, this makes `bits` up to a word.
  Value rest;
  Value isShort;
};

Value shiftLeft(const Value &x, const Value &y) {
  Amount amount(y);
  Value low = lowWord(x) << amount.bits;
  Value high = highWord(x) << amount.bits | lowWord(x) >> 1 >> amount.rest;
  return joinWords(select(amount.isShort, low, 0),
                   select(amount.isShort, high, low));
}

template <bool IsSigned> Value shiftRight(const Value &x, const Value &y) {
  Amount amount(y);
  Value low = lowWord(x) >> amount.bits | highWord(x) << 1 << amount.rest;
  Value high = IsSigned ? shiftRightSigned(highWord(x), amount.bits)
                        : highWord(x) >> amount.bits;
  Value fill = IsSigned ? shiftRightSigned(highWord(x), 31) : x.builder->i32(0);
  return joinWords(select(amount.isShort, low, high),
                   select(amount.isShort, high, fill));
}

Value areEqual(const Value &x, const Value &y) {
  return equal(lowWord(x), lowWord(y)) & equal(highWord(x), highWord(y));
}

template <bool IsSigned> Value isLess(const Value &x, const Value &y) {
  return select(equal(highWord(x), highWord(y)),
                lessUnsigned(lowWord(x), lowWord(y)),
                IsSigned ? highWord(x) < highWord(y)
                         : lessUnsigned(highWord(x), highWord(y)));
}

Value negateIf(const Value &condition, const Value &x) {
  return select(condition, x.builder->constant(Kind::I64, 0) - x, x);
}

/// The unsigned `x` as a float, within two roundings.
Value approximate(const Value &x) {
  return unary("ConvertUToF", Kind::F32, highWord(x)) *
             x.builder->f32(wordRange) +
         unary("ConvertUToF", Kind::F32, lowWord(x));
}

/// The whole part of a float in `[0, 2^64)`. Nothing here is rounded.
Value truncate(const Value &x) {
  Value high = unary("GL.Floor", Kind::F32, x * x.builder->f32(1 / wordRange));
  return joinWords(
      unary("ConvertFToU", Kind::I32, x - high * x.builder->f32(wordRange)),
      unary("ConvertFToU", Kind::I32, high));
}

/// Each step takes from the remainder a multiple of the divisor that floats
/// estimate. The estimate is lowered by more than all their errors, so it is
/// never too large, and it is still right to 18 bits. After four steps the
/// remainder is less than twice the divisor.
Value divide(const Value &dividend, const Value &divisor) {
  constexpr int steps = 4;
  constexpr float almostOne = 1 - 0x1p-19F;
  Builder &builder = *dividend.builder;
  Value inverse = builder.f32(almostOne) / approximate(divisor);
  Value quotient = builder.constant(Kind::I64, 0);
  Value remainder = dividend;
  for (int step = 0; step < steps; ++step) {
    Value estimate = truncate(approximate(remainder) * inverse);
    quotient = quotient + estimate;
    remainder = remainder - estimate * divisor;
  }
  return quotient + oneIf(!lessUnsigned(remainder, divisor));
}

/// Converts the top 32 bits of the magnitude, of which the last is set if any
/// below it is. That rounds as the whole number would.
Value toFloat(const Value &x, const Value &) {
  constexpr int exponentBias = 127;
  constexpr int fractionBits = 23;
  Value magnitude = negateIf(x < 0, x);
  Value dropped = unary("GL.FindUMsb", Kind::I32, highWord(magnitude)) + 1;
  Value top = magnitude >> dropped;
  Value sticky = oneIf(!equal(top << dropped, magnitude));
  Value scale = (dropped + exponentBias) << fractionBits | oneIf(x < 0) << 31;
  return unary("ConvertUToF", Kind::F32, lowWord(top) | sticky) *
         bitcast(scale, Kind::F32);
}

Value fromFloat(const Value &x, const Value &) {
  return negateIf(x < 0, truncate(unary("GL.FAbs", Kind::F32, x)));
}

Value resize(const Value &x, Kind result, bool isSigned) {
  if (result == Kind::Address)
    return bitcast(x, result);
  if (result != Kind::I64)
    return resizeSigned(lowWord(x), result);
  if (!isSigned)
    return joinWords(resizeUnsigned(x, Kind::I32), x.builder->i32(0));
  Value low = resizeSigned(x, Kind::I32);
  return joinWords(low, shiftRightSigned(low, 31));
}

/// A conversion ignores its second operand.
using Definition = Value (*)(const Value &, const Value &);

Definition definitionOf(std::string_view name) {
  using Word = const Value &;
  static const std::map<std::string_view, Definition> definitions = {
      {"IAdd", add},
      {"ISub", subtract},
      {"IMul", multiply},
      {"UDiv", divide},
      {"ShiftLeftLogical", shiftLeft},
      {"ShiftRightLogical", shiftRight<false>},
      {"ShiftRightArithmetic", shiftRight<true>},
      {"IEqual", areEqual},
      {"ULessThan", isLess<false>},
      {"SLessThan", isLess<true>},
      {"SLessThanEqual", [](Word x, Word y) { return !(y < x); }},
      {"GL.SMin", [](Word x, Word y) { return select(x < y, x, y); }},
      {"GL.SMax", [](Word x, Word y) { return select(x < y, y, x); }},
      {"GL.UMin",
       [](Word x, Word y) { return select(lessUnsigned(x, y), x, y); }},
      {"ConvertSToF", toFloat},
      {"ConvertFToS", fromFloat}};
  auto found = definitions.find(name);
  if (found == definitions.end())
    fail("shaders have no '", name, "' on 64-bit integers");
  return found->second;
}

} // namespace
} // namespace pairs

std::optional<Value> applyToWordPairs(std::string_view name, Kind result,
                                      const Values &operands) {
  static const std::set<std::string_view> wordByWord = {
      "Bitcast",    "BitwiseAnd",         "BitwiseOr",
      "BitwiseXor", "CompositeConstruct", "Select"};
  bool hasPairs = result == Kind::I64 ||
                  std::ranges::count(operands, Kind::I64, &Value::kind);
  if (!hasPairs || wordByWord.contains(name))
    return std::nullopt;
  if (name == "SConvert" || name == "UConvert")
    return pairs::resize(operands.front(), result, name == "SConvert");
  return operands.front().builder->call(
      name, operands, [name](const Values &parameters) {
        return pairs::definitionOf(name)(parameters.front(), parameters.back());
      });
}

} // namespace postfuse::shader
