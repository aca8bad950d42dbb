// What the bits of each float type stand for.

#ifndef POSTFUSE_CORE_SCALAR_FLOATTRAITS_H
#define POSTFUSE_CORE_SCALAR_FLOATTRAITS_H

#include "Core/Scalar/ElementType.h"

#include <algorithm>

namespace postfuse {

/// A binary float is a sign, an exponent and a fraction. The exponent's bias is
/// half of its range less one.
struct FloatTraits {
  ElementType type;
  int fractionBits;
  /// If not, only the code of all ones is NaN, and the rest are numbers.
  bool hasInfinity;

  constexpr int exponentBias() const {
    return (1 << (bitWidth(type) - fractionBits - 2)) - 1;
  }
};

inline constexpr auto floatTraits = std::to_array<FloatTraits>({
    {ElementType::F64, 52, true},
    {ElementType::F32, 23, true},
    {ElementType::F16, 10, true},
    {ElementType::BF16, 7, true},
    {ElementType::E4M3, 3, false},
    {ElementType::E5M2, 2, true},
});

static_assert(std::ssize(floatTraits) ==
                  std::ranges::count(elementTraits, ElementTraits::Float,
                                     &ElementTraits::kind),
              "floatTraits needs a row for each float type");

constexpr const FloatTraits &floatTraitsOf(ElementType type) {
  return *std::ranges::find(floatTraits, type, &FloatTraits::type);
}

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_FLOATTRAITS_H
