#ifndef POSTFUSE_FUSE_DEFERRED_H
#define POSTFUSE_FUSE_DEFERRED_H

#include "mlir/IR/Operation.h"

namespace postfuse::fuse {

/// The cheap ops that no group owns. Each group that needs one recomputes it.
class DeferredOps {
public:
  bool contains(mlir::Operation *op) const { return recomputed.contains(op); }
  void insert(mlir::Operation *op) { recomputed[op] = countRecomputed(op); }
  void erase(mlir::Operation *op) { recomputed.erase(op); }

  /// The deferred ops that `values` come from, in order.
  llvm::SmallVector<mlir::Operation *> behind(mlir::ValueRange values) const;

  /// Whether `op` has to be stored because several ops read it, and each would
  /// recompute a long row of ops. Otherwise a row of views with a reader at
  /// each would take quadratic time.
  bool isTooMuchToShare(mlir::Operation *op) const;

private:
  unsigned countRecomputed(mlir::Operation *op) const;

  /// For each op, a bound on how many a reader recomputes, that one included.
  llvm::DenseMap<mlir::Operation *, unsigned> recomputed;
};

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_DEFERRED_H
