#include "Core/Index/Fields.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace postfuse {

bool isOutermost(const Field &field, const Size &loop) {
  if (field.extent == loop)
    return true;
  Size span = field.unit * field.extent;
  return loop.isAtMost(span, std::array{loop, span});
}

Size outermostExtent(const Size &loop, const Size &unit) {
  if (std::optional<Size> exact = loop.dividedBy(unit))
    return *exact;
  if (loop.isConstant() && unit.isConstant() && unit.constant() > 0)
    return loop.constant() / unit.constant() + 1;
  return loop.isAtMost(unit, std::array{loop, unit}) ? 1 : loop;
}

Shape runningLoops(const IndexMap &map, std::span<const Size> loops) {
  Shape running;
  auto add = [&](const Field &field) {
    if (field.axis < loops.size() && field.extent != 1 &&
        !loops[field.axis].isConstant())
      running.push_back(loops[field.axis]);
  };
  for (const Digit &digit : map.digits)
    add(digit.field);
  for (const Guard &guard : map.guards)
    add(guard.field);
  return running;
}

IndexMap termOf(const IndexMap &map, unsigned axis) {
  IndexMap term;
  auto looksAtAxis = [&](const auto &part) { return part.field.axis == axis; };
  std::ranges::copy_if(map.digits, std::back_inserter(term.digits),
                       looksAtAxis);
  std::ranges::copy_if(map.guards, std::back_inserter(term.guards),
                       looksAtAxis);
  return term;
}

bool isConstant(const IndexMap &map) {
  auto isConstantDigit = [](const Digit &digit) {
    return isConstant(digit.field) && digit.stride.isConstant();
  };
  auto isConstantGuard = [](const Guard &guard) {
    return isConstant(guard.field) && guard.begin.isConstant() &&
           guard.end.isConstant();
  };
  return map.base.isConstant() &&
         std::ranges::all_of(map.digits, isConstantDigit) &&
         std::ranges::all_of(map.guards, isConstantGuard);
}

bool isStrided(const IndexMap &map, std::span<const Size> loops) {
  if (!map.guards.empty() || !isConstant(map))
    return false;
  size_t nextAxis = 0;
  for (const auto &[field, stride, table] : map.digits) {
    if (field.axis < nextAxis || field.axis >= loops.size() ||
        field.unit.constant() != 1 || field.extent.constant() <= 1 ||
        field.extent != loops[field.axis] || stride.constant() == 0 ||
        !table.empty())
      return false;
    nextAxis = field.axis + 1;
  }
  return true;
}

std::optional<int64_t> termAt(const IndexMap &term, int64_t index) {
  unsigned axis = term.digits.empty() ? term.guards.front().field.axis
                                      : term.digits.front().field.axis;
  std::vector<int64_t> indices(axis + 1);
  indices[axis] = index;
  return term.at(indices);
}

std::optional<Field> coverOf(const IndexMap &term,
                             std::span<const Size> loops) {
  std::vector<Field> fields;
  fields.reserve(term.digits.size() + term.guards.size());
  for (const Digit &digit : term.digits)
    fields.push_back(digit.field);
  for (const Guard &guard : term.guards)
    fields.push_back(guard.field);
  if (fields.empty() || !isConstant(term))
    return std::nullopt;

  unsigned axis = fields.front().axis;
  const Size &loop = loops[axis];
  int64_t limit =
      loop.isConstant() ? loop.constant() : std::numeric_limits<int64_t>::max();
  int64_t unit = 0;
  int64_t period = 1;
  for (const Field &field : fields) {
    int64_t own = (field.unit * field.extent).constant();
    if (own <= 0)
      return std::nullopt;
    unit = std::gcd(unit, field.unit.constant());
    int64_t factor = own / std::gcd(own, period);
    period = factor > limit / period ? limit : period * factor;
  }
  return Field{axis, unit, outermostExtent(period, unit)};
}

} // namespace postfuse
