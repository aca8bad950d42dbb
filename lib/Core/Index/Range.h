#ifndef POSTFUSE_CORE_INDEX_RANGE_H
#define POSTFUSE_CORE_INDEX_RANGE_H

#include "Core/Index/IndexMap.h"

namespace postfuse {

/// The numbers from `least` to `greatest`, both included.
struct Range {
  Size least;
  Size greatest;

  static Range empty() { return {0, -1}; }
  bool isEmpty() const { return *this == empty(); }
  bool operator==(const Range &) const = default;
};

/// Bounds on the values of `map` where its guards hold. For constant sizes they
/// are reached, unless the map is so irregular that the search is cut short.
/// Fails if the sign of a symbolic stride is unknown.
std::optional<Range> rangeOf(const IndexMap &map, std::span<const Size> loops);

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_RANGE_H
