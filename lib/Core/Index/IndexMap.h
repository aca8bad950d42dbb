// An index map takes the indices of a kernel's loops to a number: a coordinate
// in a tensor or, in the end, the offset of an element. It is a base plus a sum
// of digits, and a digit looks at one loop only:
//
//   transposed 3x5        i0 + 3*i1
//   broadcast row         i1
//   16 channels a block   (i1 % 16) + 784*(i1 / 16) + ...
//   shuffle, 2 groups     58*(i1 % 2) + (i1 / 2)
//   slice from 4          4 + i0
//   padded by 2 and 1     -2 + i0, where 2 <= i0 < 12
//
// Where extents do not divide, as when that shuffle reads those blocks, a digit
// looks its value up in a table. A guard limits a digit to a range; outside it
// a load gives zero bits and a store does nothing.
//
// Every view is built from four operations: `+`, `*`, `divide` and `confine`.
// Fusing two views is applying the second to the maps that the first made.

#ifndef POSTFUSE_CORE_INDEX_INDEXMAP_H
#define POSTFUSE_CORE_INDEX_INDEXMAP_H

#include "Core/Index/Size.h"

#include <limits>

namespace postfuse {

/// A part of one loop's index: `index[axis] / unit % extent`.
struct Field {
  unsigned axis = 0;
  Size unit = 1;
  Size extent = 1;
  bool operator==(const Field &) const = default;
};

/// Adds `stride * field` or, if there is a table, `stride * table[field]`.
struct Digit {
  /// A table entry that acts as a failed guard.
  static constexpr int64_t outside = std::numeric_limits<int64_t>::min();

  Field field;
  Size stride = 1;
  std::vector<int64_t> table;
  bool operator==(const Digit &) const = default;
};

/// Holds where `begin <= field < end`.
struct Guard {
  Field field;
  Size begin;
  Size end;
  bool operator==(const Guard &) const = default;
};

/// The operations below keep a map in a canonical form, with neighbouring
/// digits merged and idle digits and guards dropped, so that a view followed by
/// its inverse compares equal to the map that it started from.
struct IndexMap {
  Size base;
  std::vector<Digit> digits;
  std::vector<Guard> guards;

  /// The index of loop `axis`, which runs over `extent`.
  static IndexMap loop(unsigned axis, const Size &extent);

  /// Whether a digit or a guard looks at loop `axis`.
  bool uses(unsigned axis) const;
  /// The value at `index`, or nothing if a guard fails there. All sizes must be
  /// constant.
  std::optional<int64_t> at(std::span<const int64_t> index) const;
  /// This map with numbers for its symbols.
  IndexMap resolve(std::span<const int64_t> symbols) const;

  bool operator==(const IndexMap &) const = default;
};

/// The sum, defined where the guards of both hold.
IndexMap operator+(const IndexMap &left, const IndexMap &right);
IndexMap operator+(const IndexMap &map, const Size &offset);
/// Keeps the guards, even if `factor` is 0.
IndexMap operator*(const IndexMap &map, const Size &factor);

struct Division {
  IndexMap quotient;
  IndexMap remainder;
};

/// Splits `map`, which is not negative where its guards hold, into
/// `map / divisor` and `map % divisor`; both keep its guards. Fails if a carry
/// could pass from one loop to another, or if it needs a table for an extent
/// that is symbolic or very long. `loops` holds the loops' extents.
std::optional<Division> divide(const IndexMap &map, const Size &divisor,
                               std::span<const Size> loops);

/// Guards `map` so that it holds only where `begin <= map < end`. Fails if that
/// depends on more than one loop.
std::optional<IndexMap> confine(const IndexMap &map, const Size &begin,
                                const Size &end, std::span<const Size> loops);

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_INDEXMAP_H
