#ifndef POSTFUSE_FUSE_INVARIANTS_H
#define POSTFUSE_FUSE_INVARIANTS_H

#include "mlir/IR/Operation.h"

namespace postfuse::fuse {

/// Moves work between the groups of `function` and the blocks around them,
/// since a kernel takes its ops from one block. What is the same in each
/// iteration leaves its loop, and work on constants leaves its branch. Then
/// each view or dequantization is copied to where it is read, so that it needs
/// no memory. Tells whether there is any group.
bool moveInvariants(mlir::Operation *function);

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_INVARIANTS_H
