#ifndef POSTFUSE_DECOMPOSE_PREPARE_H
#define POSTFUSE_DECOMPOSE_PREPARE_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse {

/// Brings `function` into the form that fusion and lowering work on:
///
/// - A kernel can express each inner product (see decomposeProduct).
/// - A `tensor.cast` is a `postfuse.reshape`, and so no obstacle to fusion.
/// - An extent that a graph op takes as data is computed by graph ops.
/// - No `tensor.dim` needs a tensor that may never reach memory.
/// - No op is dead.
void prepare(mlir::FunctionOpInterface function);

/// Erases the ops in `function` that have neither uses nor effects.
void eraseDeadOps(mlir::FunctionOpInterface function);

} // namespace postfuse

#endif // POSTFUSE_DECOMPOSE_PREPARE_H
