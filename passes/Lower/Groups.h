// A loop or a branch stays an `scf` op around its kernels, and becomes a group
// of steps when it is exported. There, several tensors share one buffer:
//
// - what a loop starts with, carries and gives;
// - what the two arms of a branch yield, and what it gives;
// - rows, and the tensor that they are taken from or put into.

#ifndef POSTFUSE_LOWER_GROUPS_H
#define POSTFUSE_LOWER_GROUPS_H

#include "Analysis/Shapes.h"

namespace postfuse::lower {

/// Inserts a copy wherever that sharing would overwrite a tensor that is still
/// needed, or one that is not written in each call. `isWritten` tells whether
/// an op's result is. Throws Error if rows cannot be replaced in place.
llvm::SmallVector<graph::ReorderOp>
separateBuffers(mlir::Operation *function,
                llvm::function_ref<bool(mlir::Value)> isWritten);

/// Records the count of each loop, and where its rows lie, in terms of symbols.
void recordGroupSizes(mlir::Operation *function, ShapeAnalysis &shapes);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_GROUPS_H
