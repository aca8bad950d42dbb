#include "Core/Index/IndexMap.h"

#include "Core/Index/Canonical.h"
#include "Core/Index/Fields.h"

#include <algorithm>

namespace postfuse {

IndexMap IndexMap::loop(unsigned axis, const Size &extent) {
  if (extent == 1)
    return {};
  return {0, {Digit{{axis, 1, extent}}}, {}};
}

bool IndexMap::uses(unsigned axis) const {
  auto looksAtAxis = [&](const auto &part) { return part.field.axis == axis; };
  return std::ranges::any_of(digits, looksAtAxis) ||
         std::ranges::any_of(guards, looksAtAxis);
}

std::optional<int64_t> IndexMap::at(std::span<const int64_t> index) const {
  auto read = [&](const Field &field) -> std::optional<int64_t> {
    if (field.unit.constant() <= 0 || field.extent.constant() <= 0)
      return std::nullopt;
    return valueAt(field, index[field.axis]);
  };
  for (const Guard &guard : guards) {
    std::optional<int64_t> value = read(guard.field);
    if (!value || *value < guard.begin.constant() ||
        *value >= guard.end.constant())
      return std::nullopt;
  }
  Size sum = base;
  for (const Digit &digit : digits) {
    std::optional<int64_t> value = read(digit.field);
    if (value && !digit.table.empty())
      value = digit.table[*value];
    if (!value || *value == Digit::outside)
      return std::nullopt;
    sum = sum + digit.stride * *value;
  }
  return sum.constant();
}

IndexMap IndexMap::resolve(std::span<const int64_t> symbols) const {
  auto evaluate = [&](auto &...sizes) {
    ((sizes = sizes.evaluate(symbols)), ...);
  };
  IndexMap map = *this;
  evaluate(map.base);
  for (Digit &digit : map.digits)
    evaluate(digit.field.unit, digit.field.extent, digit.stride);
  for (Guard &guard : map.guards)
    evaluate(guard.field.unit, guard.field.extent, guard.begin, guard.end);
  return canonical(std::move(map));
}

IndexMap operator+(const IndexMap &left, const IndexMap &right) {
  IndexMap sum = left + right.base;
  std::ranges::copy(right.digits, std::back_inserter(sum.digits));
  std::ranges::copy(right.guards, std::back_inserter(sum.guards));
  return canonical(std::move(sum));
}

IndexMap operator+(const IndexMap &map, const Size &offset) {
  return {map.base + offset, map.digits, map.guards};
}

IndexMap operator*(const IndexMap &map, const Size &factor) {
  IndexMap scaled{map.base * factor, map.digits, map.guards};
  for (Digit &digit : scaled.digits)
    digit.stride = digit.stride * factor;
  return canonical(std::move(scaled));
}

} // namespace postfuse
