// A concat outside a chain is no kernel: those that compute its parts store
// them into its buffer, one after another. Nor is an update: the kernel of its
// part stores into the buffer of the whole. Where each layer adds a part to all
// that came before, only the longest concat has a buffer.

#ifndef POSTFUSE_LOWER_CONCATENATION_H
#define POSTFUSE_LOWER_CONCATENATION_H

#include "Lower/Units.h"

namespace postfuse::lower {

/// Whether `op` is a concat or an update outside a chain.
bool isJoinedInPlace(mlir::Operation *op);

/// Those ops of `function`.
llvm::SmallVector<mlir::Operation *>
findJoinedInPlace(mlir::FunctionOpInterface function);

/// Inserts a copy of each part of `op` that no kernel of its block computes, or
/// none that runs as often as `op`, and of a whole that it may not overwrite.
/// Adds those that run once to `once`.
void copyStoredParts(mlir::Operation *op,
                     llvm::DenseSet<mlir::Operation *> &once);

/// Hands the parts of `joins` to the `units` that compute them, which are in
/// the order of the program.
void shareOutputs(llvm::ArrayRef<mlir::Operation *> joins,
                  llvm::MutableArrayRef<Unit> units, ShapeAnalysis &shapes);

/// Makes `unit`, which cannot store its parts, leave them to copies. Fails if
/// it is such a copy itself.
mlir::LogicalResult copySharedParts(const Unit &unit);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_CONCATENATION_H
