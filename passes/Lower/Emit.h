#ifndef POSTFUSE_LOWER_EMIT_H
#define POSTFUSE_LOWER_EMIT_H

#include "Analysis/Legal.h"
#include "Analysis/Shapes.h"
#include "Lower/Border.h"

namespace postfuse::lower {

/// A tensor, or a number for which a constant of rank 0 has to be made.
using KernelInput = llvm::PointerUnion<mlir::Attribute, mlir::Value>;

/// A kernel whose reads number `inputs`, and whose writes number its outputs.
struct EmittedKernel {
  Kernel kernel;
  llvm::SmallVector<KernelInput> inputs;
  /// Each has a flag, and those are the last outputs.
  llvm::SmallVector<graph::CheckOp, 0> checks;
  /// The input whose buffer the first output takes over, if any.
  std::optional<unsigned> continued;
  /// The outputs, by number, of which the kernel leaves a border to be filled.
  std::vector<std::pair<unsigned, Border>> borders;
};

/// One operand of a concat or an update, and where it begins on the axis.
struct Part {
  unsigned number = 0;
  Size begin;
};

/// The result of a concat or an update, of which a kernel computes and stores
/// some `parts`.
struct SharedOutput {
  mlir::Operation *op = nullptr;
  /// Each with the value of the kernel that it is.
  llvm::SmallVector<std::pair<Part, mlir::Value>, 1> parts;
  /// Whether no earlier kernel stores a part, so this one clears any padding.
  bool isFirst = false;
  /// The shorter concats at its start that are complete after this kernel.
  llvm::SmallVector<mlir::Operation *, 0> prefixes;
};

/// The one kernel that computes `ops` and stores `outputs` and then `shared`.
Legal<EmittedKernel> emitKernel(ShapeAnalysis &shapes,
                                llvm::ArrayRef<mlir::Operation *> ops,
                                mlir::ValueRange outputs,
                                llvm::ArrayRef<SharedOutput> shared = {});

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_EMIT_H
