#ifndef POSTFUSE_LOWER_AXISKERNELS_H
#define POSTFUSE_LOWER_AXISKERNELS_H

#include "Lower/Emit.h"

namespace postfuse::lower {

/// A scatter writes into the buffer of its data. This inserts a copy of that,
/// unless a kernel writes it for `op` alone, and as often as `op` runs. If the
/// copy runs once, it is added to `once`.
void copyScatteredData(graph::ScatterOp op,
                       llvm::DenseSet<mlir::Operation *> &once);

/// The kernel of a scan, a scatter or an argsort that is decomposed.
Legal<EmittedKernel> emitAxisKernel(ShapeAnalysis &shapes,
                                    graph::AxisOpInterface op,
                                    llvm::ArrayRef<SharedOutput> shared);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_AXISKERNELS_H
