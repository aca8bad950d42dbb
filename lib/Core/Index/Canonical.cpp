#include "Core/Index/Canonical.h"

#include "Core/Index/Fields.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace postfuse {
namespace {

using Table = std::vector<int64_t>;

bool isInside(int64_t entry) { return entry != Digit::outside; }

/// Any fixed order will do, so long as numbers are in their own.
bool precedes(const Size &left, const Size &right) {
  if (left.isConstant() && right.isConstant())
    return left.constant() < right.constant();
  return std::pair(!left.isConstant(), left.str()) <
         std::pair(!right.isConstant(), right.str());
}

bool precedes(const Field &left, const Field &right) {
  if (left.axis != right.axis)
    return left.axis < right.axis;
  if (left.unit != right.unit)
    return precedes(left.unit, right.unit);
  return precedes(left.extent, right.extent);
}

/// Whether `field` has no values: a symbol is 0, or it divides extents such as
/// `1 - n` and `2*n - 2`, which are never both positive.
bool isEmpty(const Field &field) {
  auto isNotPositive = [](const Size &size) {
    return size.isConstant() && size.constant() <= 0;
  };
  return isNotPositive(field.unit) || isNotPositive(field.extent);
}

/// The plain digits that give the entries of `digit`, if there are any.
///
///   [0, 3, 1, 4, 2, 5][i0]  =>  3*(i0 % 2) + i0 / 2
std::optional<std::vector<Digit>> factorTable(const Digit &digit) {
  if (!std::ranges::all_of(digit.table, isInside))
    return std::nullopt;
  std::vector<Digit> factors;
  Size unit = digit.field.unit;
  for (Table table = digit.table; table.size() > 1;) {
    int64_t count = std::ssize(table);
    int64_t step = table[1] - table[0];
    int64_t run = 2;
    while (run < count && table[run] - table[run - 1] == step)
      ++run;
    if (count % run != 0)
      return std::nullopt;
    Table starts;
    for (int64_t i = 0; i < count; ++i) {
      if (i % run == 0)
        starts.push_back(table[i]);
      else if (table[i] - table[i - 1] != step)
        return std::nullopt;
    }
    factors.push_back({{digit.field.axis, unit, run}, digit.stride * step});
    unit = unit * run;
    table = std::move(starts);
  }
  return factors;
}

class Canonicalizer {
public:
  Canonicalizer(IndexMap map, std::span<const Size> loops)
      : map(std::move(map)), loops(loops),
        running(runningLoops(this->map, loops)) {}

  IndexMap run() && {
    replaceEmptyFields();
    do
      tidyDigits();
    while (mergeSomeDigits());
    tidyGuards();
    auto byField = [](const auto &left, const auto &right) {
      return precedes(left.field, right.field);
    };
    std::ranges::sort(map.digits, byField);
    std::ranges::sort(map.guards, byField);
    return std::move(map);
  }

private:
  bool knowsLoops() const { return !loops.empty(); }

  /// An empty field over a loop that does run is one of an empty tensor that
  /// was padded, so the map holds nowhere.
  void replaceEmptyFields() {
    std::vector<Digit> empty;
    auto take = [&](const auto &part) {
      unsigned axis = part.field.axis;
      if (!isEmpty(part.field) && !(knowsLoops() && loops[axis] == 0))
        return false;
      empty.push_back({{axis, 1, 0}});
      return true;
    };
    std::erase_if(map.digits, take);
    // A guard on a field of one value only borrows its loop.
    std::erase_if(map.guards, [&](const Guard &guard) {
      return (guard.field.extent != 1 || isEmpty(guard.field)) && take(guard);
    });
    for (const Digit &digit : empty) {
      unsigned axis = digit.field.axis;
      if (knowsLoops() && loops[axis] != 0)
        map.guards.push_back({{axis, 1, loops[axis]}, 0, 0});
      else if (std::ranges::find(map.digits, digit) == map.digits.end())
        map.digits.push_back(digit);
    }
  }

  Field tighten(Field field) const {
    if (!knowsLoops() || field.extent == 1 ||
        !isOutermost(field, loops[field.axis]))
      return field;
    const Size &loop = loops[field.axis];
    Size extent = outermostExtent(loop, field.unit);
    // Where the loop's extent is a mere bound, a number says more.
    if (extent != loop || field.unit == 1 || !field.extent.isConstant() ||
        loop.isConstant())
      field.extent = extent;
    return field;
  }

  void tidyDigits() {
    for (Digit &digit : std::exchange(map.digits, {})) {
      if (digit.table.empty())
        addPlain(std::move(digit));
      else
        addTable(std::move(digit));
    }
  }

  void addPlain(Digit digit) {
    digit.field = tighten(digit.field);
    if (digit.field.extent == 0)
      map.digits.push_back({digit.field});
    else if (digit.stride != 0 && digit.field.extent != 1)
      map.digits.push_back(std::move(digit));
  }

  void addTable(Digit digit) {
    if (Field tight = tighten(digit.field); tight.extent.isConstant()) {
      digit.field = tight;
      digit.table.resize(tight.extent.constant());
    }
    if (std::ranges::none_of(digit.table, isInside)) {
      map.guards.push_back({digit.field, 0, 0});
      return;
    }
    normalize(digit);
    if (addAsGuardedStride(digit))
      return;
    if (std::optional<std::vector<Digit>> factors = factorTable(digit)) {
      map.base = map.base + digit.stride * digit.table.front();
      for (Digit &factor : *factors)
        addPlain(std::move(factor));
      return;
    }
    map.digits.push_back(std::move(digit));
  }

  /// Moves what the entries have in common to the base and the stride.
  ///
  ///   [14, 2, 6][i0]  =>  2 + 4*[3, 0, 1][i0]
  void normalize(Digit &digit) {
    auto entries = digit.table | std::views::filter(isInside);
    auto [least, greatest] = std::ranges::minmax(entries);
    bool flips = digit.stride.isAtMost(0);
    int64_t origin = flips ? greatest : least;
    int64_t factor = 0;
    for (int64_t entry : entries)
      factor = std::gcd(factor, (Size(entry) - origin).constant());
    factor = flips ? -factor : factor;

    map.base = map.base + digit.stride * origin;
    digit.stride = digit.stride * factor;
    for (int64_t &entry : digit.table)
      if (isInside(entry))
        entry = digit.stride == 0 ? 0 : (entry - origin) / factor;
    if (digit.stride == 0)
      digit.stride = 1;
  }

  ///   [_, 0, 1, 2, _][i0]  =>  -1 + i0 where 1 <= i0 < 4
  bool addAsGuardedStride(const Digit &digit) {
    const Table &table = digit.table;
    auto first = std::ranges::find_if(table, isInside);
    auto last = std::find_if_not(first, table.end(), isInside);
    int64_t step = last - first > 1 ? first[1] - first[0] : 0;
    auto breaksStep = [&](int64_t entry, int64_t next) {
      return next - entry != step;
    };
    if (std::any_of(last, table.end(), isInside) ||
        std::adjacent_find(first, last, breaksStep) != last)
      return false;
    int64_t begin = first - table.begin();
    map.base = map.base + digit.stride * (*first - Size(step) * begin);
    map.guards.push_back({digit.field, begin, last - table.begin()});
    addPlain({digit.field, digit.stride * step});
    return true;
  }

  bool mergeSomeDigits() {
    for (Digit &kept : map.digits) {
      for (auto other = map.digits.begin(); other != map.digits.end();
           ++other) {
        if (&kept == &*other || kept.field.axis != other->field.axis)
          continue;
        if (kept.table.empty() ? mergePlain(kept, *other)
                               : mergeIntoTable(kept, *other)) {
          map.digits.erase(other);
          return true;
        }
      }
    }
    return false;
  }

  ///   2*i0 + 3*i0           =>  5*i0
  ///   i0 % 4 + 4*(i0 / 4)   =>  i0
  static bool mergePlain(Digit &low, const Digit &high) {
    if (!high.table.empty())
      return false;
    if (low.field == high.field) {
      low.stride = low.stride + high.stride;
      return true;
    }
    if (low.field.unit * low.field.extent != high.field.unit ||
        low.stride * low.field.extent != high.stride)
      return false;
    low.field.extent = low.field.extent * high.field.extent;
    return true;
  }

  /// Whether the value of the constant field `whole` decides that of `part`.
  bool determines(const Field &whole, const Field &part) const {
    if (!part.unit.dividedBy(whole.unit))
      return false;
    return (knowsLoops() && isOutermost(whole, loops[whole.axis])) ||
           (whole.unit * whole.extent).dividedBy(part.unit * part.extent);
  }

  ///   [4, 0, 1, 0][i0] + 2*(i0 % 2)  =>  [4, 2, 1, 2][i0]
  bool mergeIntoTable(Digit &digit, const Digit &other) const {
    if (!isConstant(digit.field) || !isConstant(other.field) ||
        !determines(digit.field, other.field))
      return false;
    for (const Size &stride : {digit.stride, other.stride, Size(1)}) {
      std::optional<Size> own = digit.stride.dividedBy(stride);
      std::optional<Size> added = other.stride.dividedBy(stride);
      if (!own || !added || !own->isConstant() || !added->isConstant())
        continue;
      for (int64_t i = 0; i < std::ssize(digit.table); ++i) {
        int64_t &entry = digit.table[i];
        int64_t value = valueAt(other.field, i * digit.field.unit.constant());
        if (!other.table.empty())
          value = other.table[value];
        entry = isInside(entry) && isInside(value)
                    ? (*own * entry + *added * value).constant()
                    : Digit::outside;
      }
      digit.stride = stride;
      return true;
    }
    return false;
  }

  /// Narrows `guard` to its part that lies in `begin..end`, if that is known.
  bool intersect(Guard &guard, const Size &begin, const Size &end) const {
    bool raises = guard.begin.isAtMost(begin, running);
    bool lowers = end.isAtMost(guard.end, running);
    if (raises)
      guard.begin = begin;
    if (lowers)
      guard.end = end;
    return begin.isAtMost(guard.begin, running) &&
           guard.end.isAtMost(end, running);
  }

  void tidyGuards() {
    for (Guard &guard : std::exchange(map.guards, {})) {
      guard.field = tighten(guard.field);
      intersect(guard, 0, guard.field.extent);
      if (guard.begin == 0 && guard.end == guard.field.extent)
        continue;
      auto absorbs = [&](Guard &earlier) {
        return earlier.field == guard.field &&
               intersect(earlier, guard.begin, guard.end);
      };
      if (!std::ranges::any_of(map.guards, absorbs))
        map.guards.push_back(std::move(guard));
    }
    for (Guard &guard : map.guards)
      if (guard.end.isAtMost(guard.begin, running))
        guard.begin = guard.end = 0;
  }

  IndexMap map;
  std::span<const Size> loops;
  Shape running;
};

} // namespace

IndexMap canonical(IndexMap map, std::span<const Size> loops) {
  return Canonicalizer(std::move(map), loops).run();
}

} // namespace postfuse
