#ifndef POSTFUSE_CORE_PLAN_PRECISION_H
#define POSTFUSE_CORE_PLAN_PRECISION_H

#include "Core/Support/Error.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace postfuse {

/// What a sum of float products may give up for speed. It is a permission: a
/// back end may always be more accurate. Module files hold these numbers.
enum class Precision : uint8_t {
  Full,
  /// Both operands may be rounded to bf16.
  BF16,
  /// If the weights are integers, the source may be quantized to s8, with a
  /// scale for each block of its row.
  Int8,
};

inline constexpr std::array<std::string_view, 3> precisionNames = {
    "full", "bf16", "int8"};

inline std::string_view nameOf(Precision precision) {
  return precisionNames[static_cast<size_t>(precision)];
}

inline std::optional<Precision> findPrecision(std::string_view name) {
  const auto *found = std::ranges::find(precisionNames, name);
  if (found == precisionNames.end())
    return std::nullopt;
  return static_cast<Precision>(found - precisionNames.begin());
}

/// Throws Error for an unknown name.
inline Precision parsePrecision(std::string_view name) {
  if (const std::optional<Precision> precision = findPrecision(name))
    return *precision;
  fail("expected the precision full, bf16 or int8, got '", name, "'");
}

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_PRECISION_H
