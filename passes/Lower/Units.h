#ifndef POSTFUSE_LOWER_UNITS_H
#define POSTFUSE_LOWER_UNITS_H

#include "Lower/Emit.h"

namespace postfuse::lower {

/// A chain, or a graph op outside one, and what it becomes.
struct Unit {
  mlir::Operation *op = nullptr;
  llvm::SmallVector<mlir::Operation *> body;
  /// The results of `op` that need a buffer of their own, and their values in
  /// the body.
  llvm::SmallVector<mlir::Value> results;
  llvm::SmallVector<mlir::Value> outputs;
  llvm::SmallVector<SharedOutput, 0> shared;
  std::optional<EmittedKernel> emitted;
  /// Why it is not one kernel, if it is not.
  std::string obstacle;
};

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_UNITS_H
