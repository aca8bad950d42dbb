#ifndef POSTFUSE_CORE_SCALAR_ELEMENTTYPE_H
#define POSTFUSE_CORE_SCALAR_ELEMENTTYPE_H

#include "Core/Support/Arithmetic.h"

#include <array>
#include <cstdint>
#include <string_view>

namespace postfuse {

/// How an element is stored in memory. `Bool` takes a byte. The 4-bit types go
/// two to a byte, the even offset in the low half. Module files hold these
/// numbers, so new types go at the end.
enum class ElementType : uint8_t {
  F32,
  F16,
  BF16,
  E4M3,
  E5M2,
  S64,
  S32,
  S16,
  S8,
  S4,
  U64,
  U32,
  U16,
  U8,
  U4,
  Bool,
  F64,
};

struct ElementTraits {
  enum Kind : uint8_t { Float, Signed, Unsigned };
  std::string_view name;
  int bits;
  Kind kind;
};

/// Indexed by ElementType.
inline constexpr auto elementTraits = std::to_array<ElementTraits>({
    {"f32", 32, ElementTraits::Float},
    {"f16", 16, ElementTraits::Float},
    {"bf16", 16, ElementTraits::Float},
    {"e4m3", 8, ElementTraits::Float},
    {"e5m2", 8, ElementTraits::Float},
    {"s64", 64, ElementTraits::Signed},
    {"s32", 32, ElementTraits::Signed},
    {"s16", 16, ElementTraits::Signed},
    {"s8", 8, ElementTraits::Signed},
    {"s4", 4, ElementTraits::Signed},
    {"u64", 64, ElementTraits::Unsigned},
    {"u32", 32, ElementTraits::Unsigned},
    {"u16", 16, ElementTraits::Unsigned},
    {"u8", 8, ElementTraits::Unsigned},
    {"u4", 4, ElementTraits::Unsigned},
    {"bool", 8, ElementTraits::Unsigned},
    {"f64", 64, ElementTraits::Float},
});

constexpr const ElementTraits &traitsOf(ElementType type) {
  return elementTraits[static_cast<size_t>(type)];
}

constexpr std::string_view nameOf(ElementType type) {
  return traitsOf(type).name;
}

/// The bits that one element takes in memory.
constexpr int bitWidth(ElementType type) { return traitsOf(type).bits; }

constexpr bool isFloat(ElementType type) {
  return traitsOf(type).kind == ElementTraits::Float;
}

constexpr bool isSignedInteger(ElementType type) {
  return traitsOf(type).kind == ElementTraits::Signed;
}

/// The whole bytes that `count` consecutive elements take.
constexpr int64_t byteSize(ElementType type, int64_t count) {
  return ceilDiv(count * bitWidth(type), 8);
}

} // namespace postfuse

#endif // POSTFUSE_CORE_SCALAR_ELEMENTTYPE_H
