// How a pass finds the functions that it works on.

#ifndef POSTFUSE_ANALYSIS_FUNCTIONS_H
#define POSTFUSE_ANALYSIS_FUNCTIONS_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse {

/// Calls `transform` on `root` if that is a function, and otherwise on each
/// function with a body under it, in whatever dialect and nested module. A body
/// that is a graph region is first sorted so that definitions precede uses.
///
/// Fails if any call does. An Error that it throws becomes a diagnostic.
mlir::LogicalResult transformFunctions(
    mlir::Operation *root,
    llvm::function_ref<mlir::LogicalResult(mlir::FunctionOpInterface)>
        transform);

/// Whether `op` returns its operands from a function.
bool isReturn(mlir::Operation *op);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_FUNCTIONS_H
