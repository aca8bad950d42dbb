#include "Analysis/Interval.h"

#include "Analysis/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace postfuse::graph;

namespace postfuse {

/// Keeps small values in the form that needs no allocation.
static Integer fromSigned(const APInt &bits) {
  if (std::optional<int64_t> value = bits.trySExtValue())
    return Integer(*value);
  return Integer(bits);
}

Integer powerOfTwo(int64_t exponent) {
  return fromSigned(APInt::getOneBitSet(exponent + 2, exponent));
}

Integer toInteger(const APInt &bits, Type type) {
  return fromSigned(isUnsigned(type) ? bits.zext(bits.getBitWidth() + 1)
                                     : bits);
}

Integer toInteger(double number) {
  int exponent = 0;
  std::frexp(number, &exponent);
  return fromSigned(
      llvm::APIntOps::RoundDoubleToAPInt(number, std::max(exponent, 64) + 1));
}

Integer shiftRight(const Integer &value, int64_t amount, Rounding rounding) {
  Integer divisor = powerOfTwo(amount);
  Integer below = floorDiv(value, divisor);
  Integer twiceRemainder = (value - below * divisor) * 2;
  if (rounding == Rounding::Floor || twiceRemainder < divisor)
    return below;
  bool tieGoesDown = (rounding == Rounding::HalfAway && value < 0) ||
                     (rounding == Rounding::HalfEven && below % 2 == 0);
  return twiceRemainder == divisor && tieGoesDown ? below : below + 1;
}

Interval Interval::of(Type type) {
  int64_t width = type.getIntOrFloatBitWidth();
  if (isUnsigned(type))
    return {Integer(0), powerOfTwo(width) - 1};
  return {-powerOfTwo(width - 1), powerOfTwo(width - 1) - 1};
}

Interval Interval::exactIn(Type type) {
  return isa<FloatType>(type) ? within(powerOfTwo(precisionOf(type)))
                              : of(type);
}

std::string Interval::str() const {
  std::string text;
  llvm::raw_string_ostream(text) << '[' << low << ", " << high << ']';
  return text;
}

Interval operator*(const Interval &x, const Interval &y) {
  auto [low, high] = std::minmax(
      {x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
  return {low, high};
}

} // namespace postfuse
