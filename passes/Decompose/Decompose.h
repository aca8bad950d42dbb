#ifndef POSTFUSE_DECOMPOSE_DECOMPOSE_H
#define POSTFUSE_DECOMPOSE_DECOMPOSE_H

#include "Graph/Ops.h"

namespace postfuse {

/// Rewrites `op` into graph ops with the same results, each of which one kernel
/// can express. Leaves it alone if it is one already; otherwise may erase it.
/// Throws Error if those ops would have too many axes.
void decomposeProduct(graph::InnerProductOp op);

} // namespace postfuse

#endif // POSTFUSE_DECOMPOSE_DECOMPOSE_H
