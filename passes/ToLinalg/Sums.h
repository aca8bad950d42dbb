// An op that combines elements has two halves. Loops of its own leave *sums* in
// memory, in `f32`, `i32` or `i64`. What finishes them, such as a product's
// bias or the rounding to a narrow type, is computed where they are read.

#ifndef POSTFUSE_TOLINALG_SUMS_H
#define POSTFUSE_TOLINALG_SUMS_H

#include "ToLinalg/Elements.h"

namespace postfuse::structured {

/// Whether `result` is made from sums that its op leaves.
bool takesSums(mlir::Value result);

/// Whether two ops that leave sums can share their loops.
bool haveSameLoops(Storage &storage, mlir::Operation *op,
                   mlir::Operation *other);
/// Creates the loops of `ops`, which have the same, and records their sums.
void createSums(Builder &builder, Storage &storage,
                llvm::ArrayRef<mlir::Operation *> ops);

/// What it takes besides the sums to finish the result of `op` at `position`.
llvm::SmallVector<Element> parametersOfSums(const Views &views,
                                            mlir::Operation *op,
                                            const Position &position);
/// The carrier of `result`, given those of its `parameters`.
Scalar finishSums(Nest &nest, const Memory &sums, const Element &result,
                  llvm::ArrayRef<Scalar> parameters);

/// The `i8` weight that `op` makes at `position` in its input.
Scalar readQuantized(Elements &elements, graph::QuantizeWeightsOp op,
                     const Position &position);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_SUMS_H
