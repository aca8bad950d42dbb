// Offsets that use indirect loops (see Position.h).

#ifndef POSTFUSE_ANALYSIS_INDIRECTION_H
#define POSTFUSE_ANALYSIS_INDIRECTION_H

#include "Analysis/Position.h"

namespace postfuse {

/// The digits of `offset` on indirect loops and its guards, and the rest.
std::pair<IndexMap, IndexMap> splitIndirect(const IndexMap &offset,
                                            const LoopNest &nest);

/// Whether `term` is one whole index times a stride.
bool isStrided(const IndexMap &term, const LoopNest &nest);

/// Whether a gather can read at `offset`.
Legality checkGatherable(const IndexMap &offset, const LoopNest &nest);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_INDIRECTION_H
