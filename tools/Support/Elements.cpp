#include "Support/Elements.h"

#include "Core/Plan/Symbols.h"
#include "Core/Scalar/FloatTraits.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace postfuse::tools {
namespace {

/// A binary float: a sign, an exponent and a fraction.
class FloatFormat {
public:
  explicit FloatFormat(ElementType type)
      : fractionBits(floatTraitsOf(type).fractionBits),
        signBit(bitWidth(type) - 1), bias(floatTraitsOf(type).exponentBias()),
        hasInfinity(floatTraitsOf(type).hasInfinity) {}

  double epsilon() const { return std::ldexp(1, -fractionBits); }

  double decode(uint64_t bits) const {
    uint64_t allOnes = (uint64_t{1} << signBit) - 1;
    uint64_t magnitude = bits & allOnes;
    uint64_t infinity = allOnes >> fractionBits << fractionBits;
    double sign = bits >> signBit ? -1 : 1;
    if (magnitude == allOnes || (hasInfinity && magnitude > infinity))
      return NAN;
    if (hasInfinity && magnitude == infinity)
      return sign * INFINITY;
    // A subnormal has the exponent 1, and no implicit bit.
    uint64_t exponent = std::max<uint64_t>(magnitude >> fractionBits, 1);
    uint64_t significand = magnitude - ((exponent - 1) << fractionBits);
    return sign * std::ldexp(significand,
                             static_cast<int>(exponent) - bias - fractionBits);
  }

  /// Rounds toward zero. `value` is within the format's range.
  uint64_t encode(double value) const {
    int exponent = std::max(std::ilogb(value), 1 - bias);
    auto significand = static_cast<uint64_t>(
        std::ldexp(std::abs(value), fractionBits - exponent));
    return (uint64_t{value < 0} << signBit) + significand +
           (static_cast<uint64_t>(exponent + bias - 1) << fractionBits);
  }

private:
  int fractionBits;
  int signBit;
  int bias;
  bool hasInfinity;
};

int64_t signedAt(const Array &array, size_t index) {
  int unused = 64 - 8 * itemBytes(array.type);
  return static_cast<int64_t>(bitsAt(array, index) << unused) >> unused;
}

/// An item of `type`, made from 64 random bits.
uint64_t randomItem(ElementType type, uint64_t random) {
  constexpr int wideIntegerBits = 11;
  auto signedRandom = static_cast<int64_t>(random);
  if (isFloat(type))
    return FloatFormat(type).encode(std::ldexp(signedRandom, -63));
  int bits =
      type == ElementType::Bool ? 1 : std::min(bitWidth(type), wideIntegerBits);
  if (isSignedInteger(type))
    return signedRandom >> (64 - bits);
  return random >> (64 - bits);
}

} // namespace

Array makeArray(ElementType type, std::span<const int64_t> shape) {
  int64_t bytes = std::ranges::count(shape, 0) > 0 ? 0 : itemBytes(type);
  for (int64_t extent : shape)
    if (__builtin_mul_overflow(bytes, extent, &bytes))
      fail("a tensor of shape ", formatShape(shape), " is too large");
  return {type, {shape.begin(), shape.end()}, std::vector<std::byte>(bytes)};
}

uint64_t bitsAt(const Array &array, size_t index) {
  uint64_t bits = 0;
  size_t bytes = itemBytes(array.type);
  std::memcpy(&bits, &array.data[index * bytes], bytes);
  return bits;
}

double valueAt(const Array &array, size_t index) {
  if (isFloat(array.type))
    return FloatFormat(array.type).decode(bitsAt(array, index));
  if (isSignedInteger(array.type))
    return signedAt(array, index);
  return bitsAt(array, index);
}

std::string formatElement(const Array &array, size_t index) {
  if (isSignedInteger(array.type))
    return std::to_string(signedAt(array, index));
  if (!isFloat(array.type))
    return std::to_string(bitsAt(array, index));
  auto shortest = [](auto value) -> std::string {
    std::array<char, sizeof "-1.2345678901234567e-308"> text;
    return {text.begin(), std::to_chars(text.begin(), text.end(), value).ptr};
  };
  double value = valueAt(array, index);
  return array.type == ElementType::F64 ? shortest(value)
                                        : shortest(static_cast<float>(value));
}

double epsilonOf(ElementType type) { return FloatFormat(type).epsilon(); }

std::byte widenNibble(std::byte bits, ElementType type) {
  bool isNegative =
      isSignedInteger(type) && (bits & std::byte{0x08}) != std::byte{0};
  return isNegative ? bits | std::byte{0xf0} : bits & std::byte{0x0f};
}

Array makeRandomArray(ElementType type, std::span<const int64_t> shape,
                      std::mt19937_64 &generator) {
  Array array = makeArray(type, shape);
  size_t bytes = itemBytes(type);
  for (size_t offset = 0; offset < array.data.size(); offset += bytes) {
    uint64_t item = randomItem(type, generator());
    std::memcpy(&array.data[offset], &item, bytes);
  }
  return array;
}

void shrinkIndices(Array &array) {
  if (isFloat(array.type) || bitWidth(array.type) < 32)
    return;
  for (size_t at = 0; at < array.data.size(); ++at)
    array.data[at] &= std::byte{at % itemBytes(array.type) == 0};
}

} // namespace postfuse::tools
