// What is worth fusing, as opposed to what can be (see Analysis/Placement.h).

#ifndef POSTFUSE_FUSE_POLICY_H
#define POSTFUSE_FUSE_POLICY_H

#include "Analysis/Placement.h"

namespace postfuse::fuse {

/// Whether `op` is a view after which neighbours in memory are no longer
/// neighbours, so that reading through it is slower than reading its result.
bool scatters(mlir::Operation *op);

/// Why the parts of `op` are better stored straight into its result than
/// computed side by side in one kernel, if they are. `isCostly` tells whether a
/// part comes from a kernel that no concat can join.
std::optional<llvm::StringRef>
findReasonToStoreParts(graph::ConcatOp op,
                       llvm::function_ref<bool(mlir::Value)> isCostly);

/// Declines if `placement` broadcasts the results of `ops`, and so repeats
/// them, at more cost than a kernel of their own would have.
Legality checkRepeatedWork(const Placement &placement,
                           llvm::ArrayRef<mlir::Operation *> ops);

/// Declines if one of `ops` is a slice, and `placement` would run what follows
/// over the whole tensor only to store a part: where the tensor is stored whole
/// anyway, or has other slices and what follows is costly.
Legality checkDiscardedWork(const Placement &placement,
                            llvm::ArrayRef<mlir::Operation *> ops);

/// Whether `op`, as the square in a norm does, only prepares for a reduction a
/// tensor that is stored anyway. A product that took it would store both.
bool belongsWithReduction(mlir::Operation *op);

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_POLICY_H
