// A concat outside a chain is no kernel: those that compute its parts store
// them into its buffer, one after another.

#ifndef POSTFUSE_LOWER_CONCATENATION_H
#define POSTFUSE_LOWER_CONCATENATION_H

#include "Lower/Units.h"

namespace postfuse::lower {

/// The concats of `function` that are outside chains.
llvm::SmallVector<graph::ConcatOp>
findJoinedInPlace(mlir::FunctionOpInterface function);

/// Inserts a copy of each part of `op` that no kernel of its block computes, or
/// none that runs as often as `op`. Adds those that run once to `once`.
void copyStoredParts(graph::ConcatOp op,
                     llvm::DenseSet<mlir::Operation *> &once);

/// Hands the parts of `concats` to the `units` that compute them, which are in
/// the order of the program.
void shareOutputs(llvm::ArrayRef<graph::ConcatOp> concats,
                  llvm::MutableArrayRef<Unit> units, ShapeAnalysis &shapes);

/// Makes `unit`, which cannot store its parts, leave them to copies. Fails if
/// it is such a copy itself.
mlir::LogicalResult copySharedParts(const Unit &unit);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_CONCATENATION_H
