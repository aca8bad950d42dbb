#ifndef POSTFUSE_ANALYSIS_CONSTANTS_H
#define POSTFUSE_ANALYSIS_CONSTANTS_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse {

/// Whether `value` is a literal, or an argument marked `postfuse.constant`.
bool isGivenConstant(mlir::Value value);

/// The graph ops and chains of `function` that run once and not in each call.
///
/// Those read only given constants of static shape, and each other.
/// Work that enlarges a constant is left out, unless it only leads to a
/// small one: reading the larger tensor would cost more than redoing the work.
/// A gather is always done once.
llvm::DenseSet<mlir::Operation *>
findConstantWork(mlir::FunctionOpInterface function);

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_CONSTANTS_H
