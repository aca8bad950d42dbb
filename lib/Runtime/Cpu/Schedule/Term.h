#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_TERM_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_TERM_H

#include "Core/Index/IndexMap.h"

#include <memory>

namespace postfuse::cpu {

/// The offset of an element that a guard excludes.
inline constexpr int64_t outside = Digit::outside;

constexpr int64_t addOffsets(int64_t a, int64_t b) {
  return a == outside || b == outside ? outside : a + b;
}

/// Consecutive indices whose offsets are evenly spaced, or all outside.
struct Run {
  int64_t offset;
  int64_t stride;
  int64_t length;
};

/// What one loop adds to an index map, in plain numbers.
class Term {
public:
  /// Adds nothing.
  Term() = default;
  /// Adds `stride` for each index, however many there are.
  explicit Term(int64_t stride) : linear(stride) {}
  /// The digits and guards of `map` on loop `axis`, which runs over `extent`.
  Term(const IndexMap &map, unsigned axis, int64_t extent);

  /// The term of one loop that does the work of two.
  static Term nest(const Term &outer, int64_t outerExtent, const Term &inner,
                   int64_t innerExtent);
  /// The inverse: the outer and the inner term, unless a digit is in the way.
  std::optional<std::pair<Term, Term>> split(int64_t extent,
                                             int64_t innerExtent) const;
  /// The indices at which a digit starts or ends.
  std::vector<int64_t> boundaries() const;

  int64_t at(int64_t index) const {
    return places.empty() ? linear * index : evaluate(index);
  }
  /// The longest run from `index`, of no more than `limit` indices.
  Run runAt(int64_t index, int64_t limit) const {
    return places.empty() ? Run{linear * index, linear, limit}
                          : findRun(index, limit);
  }

  bool isLinear() const { return places.empty(); }
  bool isConstant() const { return isLinear() && linear == 0; }
  bool isGuarded() const;
  /// The least distance between the offsets; 0 if they are all the same.
  int64_t step() const;
  /// How many consecutive elements it tends to visit in a row.
  int64_t contiguousLength(int64_t extent) const;
  /// The greatest number that divides each index at which the term changes.
  int64_t granule() const;
  /// The least `n` such that the offsets of each `n` indices are those of the
  /// first `n`, moved by a constant.
  int64_t period() const;
  /// That constant, for a multiple of the period.
  int64_t advance(int64_t indices) const;

  /// Writes the offsets of the indices from `first` on, times `factor`. It is
  /// not guarded.
  void tabulate(int64_t first, std::span<int64_t> offsets,
                int64_t factor) const;

  /// Terms that were built apart are equal only if they have no tables.
  bool operator==(const Term &) const = default;

private:
  /// A digit, a guard, or both.
  struct Place {
    int64_t unit, extent, stride;
    int64_t begin, end;
    std::shared_ptr<const std::vector<int64_t>> table;
    /// Whether the loop ends before the field wraps around.
    bool outermost = false;
    /// If not 0, the index starts over after this many, in the middle of the
    /// field. That happens to a last block that is cut short.
    int64_t restart = 0;

    bool isPlain() const {
      return !table && !restart && begin <= 0 && end >= extent;
    }
    int64_t fieldAt(int64_t index) const;
    int64_t offsetAt(int64_t field) const;
    int64_t evenLength(int64_t field, int64_t limit) const;
    bool operator==(const Place &) const = default;
  };

  Term(std::vector<Place> places, int64_t extent);
  std::vector<Place> placesOver(int64_t extent) const;
  int64_t evaluate(int64_t index) const;
  Run findRun(int64_t index, int64_t limit) const;

  /// The stride, if there are no places.
  int64_t linear = 0;
  std::vector<Place> places;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_TERM_H
