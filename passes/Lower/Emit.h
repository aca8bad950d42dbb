#ifndef POSTFUSE_LOWER_EMIT_H
#define POSTFUSE_LOWER_EMIT_H

#include "Lower/Shapes.h"

namespace postfuse::lower {

/// A tensor, or a number for which a constant of rank 0 has to be made.
using KernelInput = llvm::PointerUnion<mlir::Attribute, mlir::Value>;

/// A kernel whose buffers are first `inputs`, and then its outputs.
struct EmittedKernel {
  Kernel kernel;
  llvm::SmallVector<KernelInput> inputs;
};

/// The one kernel that computes `ops` and stores `outputs`. Throws Error with
/// the reason if there is none.
EmittedKernel emitKernel(ShapeAnalysis &shapes,
                         llvm::ArrayRef<mlir::Operation *> ops,
                         mlir::ValueRange outputs);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_EMIT_H
