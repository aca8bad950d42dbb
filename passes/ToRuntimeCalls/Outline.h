#ifndef POSTFUSE_TORUNTIMECALLS_OUTLINE_H
#define POSTFUSE_TORUNTIMECALLS_OUTLINE_H

#include "ToRuntimeCalls/Classify.h"

#include "mlir/IR/BuiltinOps.h"

namespace postfuse::calls {

/// A part as a function of its own. That takes and returns what the host's
/// buffers hold: row-major tensors, with a byte for each 4-bit integer. An
/// index arrives as the first extent of an empty matrix.
struct OutlinedPart {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The values of the host's program that the arguments stand for.
  llvm::SmallVector<mlir::Value> inputs;
  /// The same for the results.
  llvm::SmallVector<mlir::Value> outputs;
};

/// Copies `part`, and the `repeatable` ops that it needs, into a function. An
/// input that is a constant argument stays constant if `bindsConstants`.
OutlinedPart outline(llvm::ArrayRef<mlir::Operation *> part,
                     const OpSet &repeatable, bool bindsConstants);

} // namespace postfuse::calls

#endif // POSTFUSE_TORUNTIMECALLS_OUTLINE_H
