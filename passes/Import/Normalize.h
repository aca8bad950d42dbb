// What exporters leave in a module that changes no value.

#ifndef POSTFUSE_IMPORT_NORMALIZE_H
#define POSTFUSE_IMPORT_NORMALIZE_H

#include "mlir/IR/BuiltinOps.h"

namespace postfuse::importer {

/// Gives quantized tensors the type that they are stored as, if only TOSA ops
/// compute on them. Those take their scales and zero points as operands.
void stripQuantizedTypes(mlir::ModuleOp module);

/// extract(from_elements(x)) -> x, in the bodies of linalg ops
///
/// StableHLO's lowering leaves its scalars in tensors of rank 0.
void unwrapScalars(mlir::ModuleOp module);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_NORMALIZE_H
