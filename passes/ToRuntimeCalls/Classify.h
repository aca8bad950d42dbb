// Which ops of a program are ours, and which are the host's.

#ifndef POSTFUSE_TORUNTIMECALLS_CLASSIFY_H
#define POSTFUSE_TORUNTIMECALLS_CLASSIFY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse::calls {

using OpSet = llvm::DenseSet<mlir::Operation *>;

/// Whether `op` is a graph op, a chain, a group, or a cast that is a reshape.
bool isOurs(mlir::Operation *op);

/// Whether `value` is an argument that is marked `postfuse.constant`.
bool isConstantArgument(mlir::Value value);

/// The ops under `root` that a part repeats for itself and does not take as an
/// input: constants, extents, broadcasts, and what a kernel can do to a
/// constant while it loads or packs it.
OpSet findRepeatableOps(mlir::Operation *root);

/// The first op of `function` that one module cannot hold, or the function
/// itself for such a type in its signature. It is null if there is neither.
mlir::Operation *findWhatNeedsHost(mlir::FunctionOpInterface function);
inline bool needsHost(mlir::FunctionOpInterface function) {
  return findWhatNeedsHost(function) != nullptr;
}

/// The ops under `root` that are work for the host. Constants, terminators,
/// integers known at the call and assertions on them, empty tensors, the
/// handing over of a scalar, and the bodies of ops on tensors are not listed.
llvm::SmallVector<mlir::Operation *> findHostOps(mlir::Operation *root);

} // namespace postfuse::calls

#endif // POSTFUSE_TORUNTIMECALLS_CLASSIFY_H
