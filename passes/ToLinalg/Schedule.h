#ifndef POSTFUSE_TOLINALG_SCHEDULE_H
#define POSTFUSE_TOLINALG_SCHEDULE_H

#include "mlir/IR/Operation.h"

namespace postfuse::structured {

/// What is put in memory before the results of a chain are computed. The work
/// of one stage depends only on that of earlier ones.
struct Stage {
  /// Ops that leave sums (see Sums.h).
  llvm::SmallVector<mlir::Operation *> sums;
  /// Tensors that cannot be computed where they are read, or not cheaply.
  llvm::SmallVector<mlir::Value> tensors;
};

/// The stages for computing `outputs` from `ops`, which are in order. Any other
/// tensor is computed again wherever it is read.
std::vector<Stage> schedule(llvm::ArrayRef<mlir::Operation *> ops,
                            mlir::ValueRange outputs);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_SCHEDULE_H
