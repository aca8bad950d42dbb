#ifndef POSTFUSE_TOLINALG_SIGNATURES_H
#define POSTFUSE_TOLINALG_SIGNATURES_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/DenseSet.h"

namespace postfuse::structured {

/// The casts between laid-out tensors and their *parts*, which are the physical
/// tensor (see Layouts.h) and the dynamic extents that it hides.
struct Boundaries {
  /// From parts to a tensor that only graph ops use.
  llvm::SmallVector<mlir::UnrealizedConversionCastOp> entries;
  /// From a result of a graph op to parts.
  llvm::DenseSet<mlir::Operation *> exits;
};

bool isGraphUse(mlir::OpOperand &use);

/// Makes functions and calls pass each laid-out tensor as its parts, and drops
/// our attributes from them. Fails after a diagnostic.
mlir::FailureOr<Boundaries> convertSignatures(mlir::ModuleOp module);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_SIGNATURES_H
