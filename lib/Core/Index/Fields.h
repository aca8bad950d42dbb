// What the operations on index maps need to know about fields.
//
// A field's unit and extent come from the extents of a tensor. Where one is 0,
// that tensor is empty and no element of it is used, so proofs about the
// field's value take both to be positive.

#ifndef POSTFUSE_CORE_INDEX_FIELDS_H
#define POSTFUSE_CORE_INDEX_FIELDS_H

#include "Core/Index/IndexMap.h"

namespace postfuse {

inline bool isConstant(const Field &field) {
  return field.unit.isConstant() && field.extent.isConstant();
}

/// The value of a constant, non-empty field where its loop is at `index`.
inline int64_t valueAt(const Field &field, int64_t index) {
  return index / field.unit.constant() % field.extent.constant();
}

/// Whether `field` never wraps around in a loop of extent `loop`.
bool isOutermost(const Field &field, const Size &loop);

/// The extent of the field `index / unit` in a loop of extent `loop`. Where no
/// polynomial gives it, the loop's extent is a bound that serves as well.
Size outermostExtent(const Size &loop, const Size &unit);

/// The extents of the loops that `map` moves with, which are positive wherever
/// it is evaluated. Another loop may be empty there: what follows a reduction
/// or a gather also runs if that had no elements.
Shape runningLoops(const IndexMap &map, std::span<const Size> loops);

/// The digits and guards of `map` that look at loop `axis`, with no base.
IndexMap termOf(const IndexMap &map, unsigned axis);

/// Whether all sizes in `map` are numbers.
bool isConstant(const IndexMap &map);

/// Whether `map` is a number for each of some `loops` times its index, in the
/// order of the loops, each of which has several indices. Most maps are, and
/// there is little to work out about them.
bool isStrided(const IndexMap &map, std::span<const Size> loops);

/// The value of a constant term where its loop is at `index`.
std::optional<int64_t> termAt(const IndexMap &term, int64_t index);

/// The smallest constant field on whose value a term depends, if there is one.
std::optional<Field> coverOf(const IndexMap &term, std::span<const Size> loops);

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_FIELDS_H
