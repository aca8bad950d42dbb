// The two operations on index maps that can fail: `divide` and `confine`. Each
// first tries to stay with strides and guards, and then falls back on a table.

#include "Core/Index/Canonical.h"
#include "Core/Index/Fields.h"
#include "Core/Index/Range.h"

#include <algorithm>
#include <numeric>

namespace postfuse {
namespace {

using Loops = std::span<const Size>;

/// Enough for any channel axis, and 2 MiB at worst.
constexpr int64_t longestTable = int64_t{1} << 18;

int64_t floorDiv(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}

/// What is positive wherever `map / divisor` is used. Only an empty tensor has
/// an extent of 0 to divide by.
Shape positiveSizes(const IndexMap &map, const Size &divisor, Loops loops) {
  Shape sizes = runningLoops(map, loops);
  sizes.push_back(divisor);
  return sizes;
}

/// `value / divisor` rounded down, if a polynomial gives it wherever each of
/// `positive` is above 0.
std::optional<Size> floorQuotient(const Size &value, const Size &divisor,
                                  const Shape &positive) {
  if (std::optional<Size> exact = value.dividedBy(divisor))
    return exact;
  if (std::optional<Size> next = (value + 1).dividedBy(divisor))
    return *next - 1;
  Size guess;
  if (divisor.isConstant())
    guess = floorDiv(value.constant(), divisor.constant());
  for (const Size::Monomial &monomial : value.monomials()) {
    Size term = monomial.coefficient;
    for (unsigned symbol : monomial.symbols)
      term = term * Size::symbol(symbol);
    guess = guess + term.dividedBy(divisor).value_or(0);
  }
  for (const Size &quotient : {guess, guess - 1}) {
    Size rest = value - quotient * divisor;
    if (Size(0).isAtMost(rest, positive) &&
        rest.isAtMost(divisor - 1, positive))
      return quotient;
  }
  return std::nullopt;
}

std::optional<Size> ceilQuotient(const Size &value, const Size &divisor,
                                 const Shape &positive) {
  std::optional<Size> negated = floorQuotient(0 - value, divisor, positive);
  return negated ? std::optional(0 - *negated) : std::nullopt;
}

IndexMap withoutDigitsOn(IndexMap map, unsigned axis) {
  std::erase_if(map.digits,
                [&](const Digit &digit) { return digit.field.axis == axis; });
  return map;
}

/// The range of `map`, if it has values and its bounds are numbers.
std::optional<std::pair<int64_t, int64_t>> constantRange(const IndexMap &map,
                                                         Loops loops) {
  std::optional<Range> range = rangeOf(map, loops);
  if (!range || range->isEmpty() || !range->least.isConstant() ||
      !range->greatest.isConstant())
    return std::nullopt;
  return std::pair(range->least.constant(), range->greatest.constant());
}

/// Whether the values of `map` are proved to differ by less than `distance`.
bool spansLessThan(const IndexMap &map, const Size &distance, Loops loops) {
  std::optional<Range> range = rangeOf(map, loops);
  return range &&
         (range->greatest - range->least)
             .isAtMost(distance - 1, positiveSizes(map, distance, loops));
}

/// A table digit with the values of `term`.
std::optional<Digit> tabulate(const IndexMap &term, Loops loops) {
  std::optional<Field> cover = coverOf(term, loops);
  if (!cover || cover->extent.constant() > longestTable)
    return std::nullopt;
  Digit digit{*cover};
  digit.table.reserve(cover->extent.constant());
  for (int64_t i = 0; i < cover->extent.constant(); ++i)
    digit.table.push_back(
        termAt(term, i * cover->unit.constant()).value_or(Digit::outside));
  return digit;
}

/// The fewest steps of `stride` that make a multiple of `divisor`.
std::optional<Size> stepsPerMultiple(const Size &stride, const Size &divisor,
                                     const Shape &positive) {
  if (stride.isConstant() && divisor.isConstant())
    return divisor.constant() / std::gcd(stride.constant(), divisor.constant());
  for (const Size &magnitude : {stride, 0 - stride})
    if (Size(0).isAtMost(magnitude, positive))
      return divisor.dividedBy(magnitude);
  return std::nullopt;
}

/// A division in progress: the dividend is `divisor * quotient + remainder`,
/// but the remainder may be out of range.
Division divideDigits(const IndexMap &map, const Size &divisor, Loops loops) {
  Shape positive = positiveSizes(map, divisor, loops);
  IndexMap domain = map * 0;
  Division parts{domain, {map.base, {}, map.guards}};
  for (Digit digit : map.digits) {
    if (std::optional<Size> stride = digit.stride.dividedBy(divisor)) {
      digit.stride = *stride;
      parts.quotient.digits.push_back(std::move(digit));
      continue;
    }
    Field &field = digit.field;
    const Size &loop = loops[field.axis];
    std::optional<Size> steps =
        stepsPerMultiple(digit.stride, divisor, positive);
    if (steps && digit.table.empty() &&
        !spansLessThan({0, {digit}, map.guards}, divisor, loops)) {
      Size unit = field.unit * *steps;
      std::optional<Size> extent = isOutermost(field, loop)
                                       ? outermostExtent(loop, unit)
                                       : field.extent.dividedBy(*steps);
      if (extent) {
        parts.quotient.digits.push_back(
            {{field.axis, unit, *extent},
             *(digit.stride * *steps).dividedBy(divisor)});
        field.extent = *steps;
      }
    }
    parts.remainder.digits.push_back(std::move(digit));
  }
  parts.remainder = canonical(parts.remainder + domain, loops);
  return parts;
}

/// Brings the remainder into range by moving one multiple of `divisor` to the
/// quotient, the same for all indices.
bool carryBase(Division &parts, const Size &divisor, Loops loops) {
  std::optional<Range> range = rangeOf(parts.remainder, loops);
  if (!range)
    return false;
  if (range->isEmpty())
    return true;
  Shape positive = positiveSizes(parts.remainder, divisor, loops);
  std::optional<Size> carry = floorQuotient(range->least, divisor, positive);
  if (!carry || !range->greatest.isAtMost((*carry + 1) * divisor - 1, positive))
    return false;
  parts.quotient = parts.quotient + *carry;
  parts.remainder = parts.remainder + (0 - *carry * divisor);
  return true;
}

/// Whether a table records where the guards of its loop fail. That can make it
/// much longer, but hides carries that never happen.
enum class TableGuards { Ignored, Respected };

/// Moves the carries of loop `axis`, with `offset` added to it, to a table in
/// the quotient.
bool carryLoop(Division &parts, unsigned axis, int64_t offset, int64_t divisor,
               TableGuards guards, Loops loops) {
  IndexMap term = termOf(parts.remainder, axis);
  if (guards == TableGuards::Ignored)
    term.guards.clear();
  std::optional<Digit> rest = tabulate(term, loops);
  if (!rest)
    return false;
  Digit carries = *rest;
  for (size_t i = 0; i < carries.table.size(); ++i) {
    if (rest->table[i] == Digit::outside)
      continue;
    carries.table[i] = floorDiv(rest->table[i] + offset, divisor);
    rest->table[i] -= carries.table[i] * divisor;
  }
  parts.quotient.digits.push_back(std::move(carries));
  parts.remainder = withoutDigitsOn(std::move(parts.remainder), axis);
  parts.remainder.digits.push_back(std::move(*rest));
  return true;
}

/// Finishes a division with tables, letting loop `leader` take the carries that
/// the base causes.
std::optional<Division> carryWithTables(Division parts, unsigned leader,
                                        int64_t divisor, TableGuards guards,
                                        Loops loops) {
  for (unsigned axis = 0; axis < loops.size(); ++axis)
    if (axis != leader &&
        !spansLessThan(termOf(parts.remainder, axis), divisor, loops) &&
        !carryLoop(parts, axis, 0, divisor, guards, loops))
      return std::nullopt;
  std::optional<Range> others =
      rangeOf(withoutDigitsOn(parts.remainder, leader), loops);
  if (!others ||
      !carryLoop(parts, leader, others->least.constant(), divisor, guards,
                 loops) ||
      !carryBase(parts, divisor, loops))
    return std::nullopt;
  return parts;
}

std::optional<Division> carry(Division parts, const Size &divisor,
                              Loops loops) {
  if (carryBase(parts, divisor, loops))
    return parts;
  if (!divisor.isConstant())
    return std::nullopt;
  for (TableGuards guards : {TableGuards::Ignored, TableGuards::Respected})
    for (unsigned axis = 0; axis < loops.size(); ++axis)
      if (parts.remainder.uses(axis))
        if (std::optional<Division> done =
                carryWithTables(parts, axis, divisor.constant(), guards, loops))
          return done;
  return std::nullopt;
}

/// The least `n` for which `n * stride + other >= bound`, if it is the same for
/// every `other` in `others`.
std::optional<Size> threshold(const Size &bound, const Size &stride,
                              const Range &others, const Shape &positive) {
  std::optional<Size> first =
      ceilQuotient(bound - others.least, stride, positive);
  return first == ceilQuotient(bound - others.greatest, stride, positive)
             ? first
             : std::nullopt;
}

/// The bounds of `confine`, without those that are known to hold.
struct Bounds {
  std::optional<Size> begin;
  std::optional<Size> end;
};

/// A guard on the field of `digit` that holds where `digit + others` is in
/// `bounds`.
std::optional<Guard> guardDigit(const Digit &digit, Range others, Bounds bounds,
                                Shape positive) {
  Size stride = digit.stride;
  if (stride.isAtMost(0, positive)) {
    // begin <= x < end is 1 - end <= -x < 1 - begin.
    auto mirror = [](const std::optional<Size> &bound) {
      return bound ? std::optional(1 - *bound) : std::nullopt;
    };
    bounds = {mirror(bounds.end), mirror(bounds.begin)};
    others = {0 - others.greatest, 0 - others.least};
    stride = 0 - stride;
  }
  if (!digit.table.empty() || stride == 0 ||
      !Size(0).isAtMost(stride, positive))
    return std::nullopt;
  // A stride of 0 would be the size of an empty tensor.
  positive.push_back(stride);
  std::optional<Size> begin =
      bounds.begin ? threshold(*bounds.begin, stride, others, positive)
                   : Size(0);
  std::optional<Size> end =
      bounds.end ? threshold(*bounds.end, stride, others, positive)
                 : digit.field.extent;
  if (!begin || !end)
    return std::nullopt;
  return Guard{digit.field, *begin, *end};
}

std::optional<Guard> findGuard(const IndexMap &map, const Bounds &bounds,
                               Loops loops) {
  if (map.digits.empty() && !loops.empty()) {
    // A guard needs a loop. One of extent 1 is what left the map without
    // digits.
    unsigned axis =
        (std::ranges::find(loops, Size(1)) - loops.begin()) % loops.size();
    return guardDigit({{axis, 1, 1}}, {map.base, map.base}, bounds, {});
  }
  for (size_t i = 0; i < map.digits.size(); ++i) {
    IndexMap others = map;
    others.digits.erase(others.digits.begin() + i);
    if (std::optional<Range> range = rangeOf(others, loops))
      if (std::optional<Guard> guard = guardDigit(map.digits[i], *range, bounds,
                                                  runningLoops(map, loops)))
        return guard;
  }
  return std::nullopt;
}

/// A table of zeros on loop `axis` that is `outside` where `map` is out of
/// `bounds`, if no other loop has a say in that.
std::optional<Digit> findMask(const IndexMap &map, unsigned axis,
                              const Bounds &bounds, Loops loops) {
  Size begin = bounds.begin.value_or(std::numeric_limits<int64_t>::min());
  Size end = bounds.end.value_or(std::numeric_limits<int64_t>::max());
  auto others = constantRange(withoutDigitsOn(map, axis), loops);
  std::optional<Digit> mask = tabulate(termOf(map, axis), loops);
  if (!mask || !others || !begin.isConstant() || !end.isConstant())
    return std::nullopt;
  for (int64_t &entry : mask->table) {
    if (entry == Digit::outside)
      continue;
    int64_t least = entry + others->first;
    int64_t greatest = entry + others->second;
    if (greatest < begin.constant() || least >= end.constant())
      entry = Digit::outside;
    else if (least >= begin.constant() && greatest < end.constant())
      entry = 0;
    else
      return std::nullopt;
  }
  return mask;
}

} // namespace

std::optional<Division> divide(const IndexMap &map, const Size &divisor,
                               std::span<const Size> loops) {
  IndexMap dividend = canonical(map, loops);
  // Only an empty tensor has an extent of 0, so no value is ever used.
  if (divisor == 0)
    return Division{dividend, dividend};
  // The quotient has to keep a loop of at most one index, which may be empty.
  if (divisor == 1)
    return Division{dividend, dividend * 0};
  std::optional<Range> range = rangeOf(dividend, loops);
  if (range && range->isEmpty())
    return Division{dividend, dividend};
  if (range && range->greatest.isAtMost(
                   divisor - 1, positiveSizes(dividend, divisor, loops)))
    return Division{dividend * 0, dividend};

  std::optional<Division> parts =
      carry(divideDigits(dividend, divisor, loops), divisor, loops);
  if (!parts)
    return std::nullopt;
  return Division{canonical(std::move(parts->quotient), loops),
                  canonical(std::move(parts->remainder), loops)};
}

std::optional<IndexMap> confine(const IndexMap &map, const Size &begin,
                                const Size &end, std::span<const Size> loops) {
  IndexMap confined = canonical(map, loops);
  Bounds bounds{begin, end};
  if (std::optional<Range> range = rangeOf(confined, loops)) {
    Shape running = runningLoops(confined, loops);
    if (range->isEmpty() || begin.isAtMost(range->least, running))
      bounds.begin.reset();
    if (range->isEmpty() || range->greatest.isAtMost(end - 1, running))
      bounds.end.reset();
  }
  if (!bounds.begin && !bounds.end)
    return confined;

  if (std::optional<Guard> guard = findGuard(confined, bounds, loops)) {
    confined.guards.push_back(std::move(*guard));
    return canonical(std::move(confined), loops);
  }
  for (unsigned axis = 0; axis < loops.size(); ++axis) {
    if (std::optional<Digit> mask = findMask(confined, axis, bounds, loops)) {
      confined.digits.push_back(std::move(*mask));
      return canonical(std::move(confined), loops);
    }
  }
  return std::nullopt;
}

} // namespace postfuse
