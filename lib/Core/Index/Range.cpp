#include "Core/Index/Range.h"

#include "Core/Index/Fields.h"

#include <algorithm>
#include <ranges>

namespace postfuse {
namespace {

/// The values that `field` has where the guards on that very field
/// hold, given that it stays in `values`.
Range applyGuards(Range values, const Field &field, const IndexMap &term) {
  for (const Guard &guard : term.guards) {
    if (guard.field != field)
      continue;
    if (values.least.isAtMost(guard.begin))
      values.least = guard.begin;
    // Where the two cannot be compared, either is a bound.
    if (!values.greatest.isAtMost(guard.end - 1))
      values.greatest = guard.end - 1;
  }
  bool none = values.least.isConstant() && values.greatest.isConstant() &&
              values.least.constant() > values.greatest.constant();
  return none ? Range::empty() : values;
}

Range lookUp(std::span<const int64_t> table, const Range &positions) {
  if (positions.least.isConstant() && positions.greatest.isConstant())
    table = table.first(positions.greatest.constant() + 1)
                .subspan(positions.least.constant());
  auto entries = table | std::views::filter([](int64_t entry) {
                   return entry != Digit::outside;
                 });
  if (entries.empty())
    return Range::empty();
  auto [least, greatest] = std::ranges::minmax(entries);
  return {least, greatest};
}

/// Bounds `term` digit by digit, given the values that each field can have.
template <typename FieldValues>
std::optional<Range> boundDigits(const IndexMap &term, FieldValues valuesOf,
                                 std::span<const Size> running = {}) {
  auto guarded = [&](const Field &field) {
    return applyGuards(valuesOf(field), field, term);
  };
  for (const Guard &guard : term.guards)
    if (guarded(guard.field).isEmpty())
      return Range::empty();
  Range sum;
  for (const Digit &digit : term.digits) {
    Range values = guarded(digit.field);
    if (!values.isEmpty() && !digit.table.empty())
      values = lookUp(digit.table, values);
    if (values.isEmpty())
      return values;
    if (digit.stride.isAtMost(0, running))
      std::swap(values.least, values.greatest);
    else if (!Size(0).isAtMost(digit.stride, running))
      return std::nullopt;
    sum = {sum.least + digit.stride * values.least,
           sum.greatest + digit.stride * values.greatest};
  }
  return sum;
}

/// Finds the range of a constant term by halving the loop wherever the bounds
/// of its digits, which ignore how they move together, exceed what is reached.
class Search {
public:
  explicit Search(const IndexMap &term) : term(term) {}

  Range over(int64_t first, int64_t last) {
    // The ends of a loop settle most terms at once.
    visit(first, first);
    visit(last, last);
    visit(first, last);
    return found;
  }

private:
  void visit(int64_t first, int64_t last) {
    Range bounds = *boundDigits(term, [&](const Field &field) -> Range {
      int64_t unit = field.unit.constant();
      int64_t extent = field.extent.constant();
      if (unit <= 0 || extent <= 0)
        return Range::empty();
      if (first / unit / extent != last / unit / extent)
        return {0, extent - 1};
      return {valueAt(field, first), valueAt(field, last)};
    });
    if (bounds.isEmpty() || widen(found, bounds) == found)
      return;
    if (first == last || splitsLeft == 0) {
      found = widen(found, bounds);
      return;
    }
    --splitsLeft;
    int64_t middle = first + (last - first) / 2;
    visit(middle + 1, middle + 1);
    visit(middle + 1, last);
    visit(first, middle);
  }

  static Range widen(const Range &range, const Range &other) {
    if (range.isEmpty())
      return other;
    return {std::min(range.least.constant(), other.least.constant()),
            std::max(range.greatest.constant(), other.greatest.constant())};
  }

  const IndexMap &term;
  Range found = Range::empty();
  /// Bounds the time that a contrived map can take.
  int64_t splitsLeft = int64_t{1} << 16;
};

std::optional<Range> rangeOfTerm(const IndexMap &term, const Size &loop,
                                 std::span<const Size> running) {
  if (loop.isConstant() && isConstant(term)) {
    if (loop.constant() <= 0)
      return Range::empty();
    return Search(term).over(0, loop.constant() - 1);
  }
  return boundDigits(
      term, [](const Field &field) { return Range{0, field.extent - 1}; },
      running);
}

} // namespace

std::optional<Range> rangeOf(const IndexMap &map, std::span<const Size> loops) {
  Range sum{map.base, map.base};
  if (isStrided(map, loops)) {
    for (const Digit &digit : map.digits) {
      Size &end = digit.stride.constant() < 0 ? sum.least : sum.greatest;
      end = end + digit.stride * (digit.field.extent.constant() - 1);
    }
    return sum;
  }
  Shape running = runningLoops(map, loops);
  for (unsigned axis = 0; axis < loops.size(); ++axis) {
    if (!map.uses(axis))
      continue;
    std::optional<Range> term =
        rangeOfTerm(termOf(map, axis), loops[axis], running);
    if (!term || term->isEmpty())
      return term;
    sum = {sum.least + term->least, sum.greatest + term->greatest};
  }
  return sum;
}

} // namespace postfuse
