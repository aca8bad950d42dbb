#include "Core/Fields.h"

#include <algorithm>
#include <numeric>

namespace postfuse {

Size outermostExtent(const Size &loop, const Size &unit) {
  if (std::optional<Size> exact = loop.dividedBy(unit))
    return *exact;
  if (loop.isConstant() && unit.isConstant() && unit.constant() > 0)
    return loop.constant() / unit.constant() + 1;
  return loop.isAtMost(unit) ? 1 : loop;
}

/// Whether `loop` has no iterations if `symbol` is 0.
static bool needsSymbol(const Size &loop, unsigned symbol) {
  auto vanishes = [&](const Size::Monomial &term) {
    return term.coefficient < 0 ||
           std::ranges::binary_search(term.symbols, symbol);
  };
  return loop.constant() <= 0 &&
         std::ranges::all_of(loop.monomials(), vanishes);
}

bool isAtMostInside(const Size &left, const Size &right,
                    std::span<const Size> loops) {
  if (left.isConstant() && right.isConstant())
    return left.constant() <= right.constant();
  // A symbol that may be 0 is a positive one, less 1.
  Size gap = right - left;
  Size shifted = gap.constant();
  for (const Size::Monomial &monomial : gap.monomials()) {
    Size term = monomial.coefficient;
    for (unsigned symbol : monomial.symbols) {
      bool isPositive = std::ranges::any_of(
          loops, [&](const Size &loop) { return needsSymbol(loop, symbol); });
      term = term * (Size::symbol(symbol) - (isPositive ? 0 : 1));
    }
    shifted = shifted + term;
  }
  return Size(0).isAtMost(shifted);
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
