#ifndef POSTFUSE_IMPORT_INLINE_H
#define POSTFUSE_IMPORT_INLINE_H

#include "mlir/IR/BuiltinOps.h"

namespace postfuse::importer {

/// Inlines each call to a function of one block that is not recursive, and
/// erases the private functions that this leaves unused. Fails with an error if
/// that takes too many ops.
///
/// Upstream's inliner works from the callees up, which takes quadratic time on
/// a long chain of calls, and needs an extension registered by the host.
mlir::LogicalResult inlineCalls(mlir::ModuleOp module);

/// Replaces each load of an `ml_program.global` that never changes with its
/// value, and erases the private globals that this leaves unused.
void inlineConstantGlobals(mlir::ModuleOp module);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_INLINE_H
