#ifndef POSTFUSE_CORE_INDEX_CANONICAL_H
#define POSTFUSE_CORE_INDEX_CANONICAL_H

#include "Core/Index/IndexMap.h"

namespace postfuse {

/// The canonical form of `map`. Given the extents of the `loops`, it also cuts
/// each field to the values that its loop reaches. `+` and `*` cannot do that:
/// over a loop of 17, they put `16*(i0 / 16) + i0 % 16` together as `i0 % 32`.
///
/// An empty loop keeps a digit of extent 0 in each map that used it, so that
/// `uses` still tells a store that happens once from one that never does.
IndexMap canonical(IndexMap map, std::span<const Size> loops = {});

} // namespace postfuse

#endif // POSTFUSE_CORE_INDEX_CANONICAL_H
