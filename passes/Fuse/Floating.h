#ifndef POSTFUSE_FUSE_FLOATING_H
#define POSTFUSE_FUSE_FLOATING_H

#include "mlir/IR/Operation.h"

namespace postfuse::fuse {

/// The ops that no group owns, and that each group borrows which needs them.
class FloatingOps {
public:
  bool contains(mlir::Operation *op) const { return borrowed.contains(op); }
  void insert(mlir::Operation *op) { borrowed[op] = countBorrowed(op); }
  void erase(mlir::Operation *op) { borrowed.erase(op); }

  /// The floating ops that `values` come from, in order.
  llvm::SmallVector<mlir::Operation *> behind(mlir::ValueRange values) const;

  /// Whether `op` has to be stored because several ops read it, and each would
  /// borrow a long row of ops. Otherwise a row of views with a reader at each
  /// would take quadratic time.
  bool isTooMuchToShare(mlir::Operation *op) const;

private:
  unsigned countBorrowed(mlir::Operation *op) const;

  /// For each op, a bound on how many a reader borrows, that one included.
  llvm::DenseMap<mlir::Operation *, unsigned> borrowed;
};

} // namespace postfuse::fuse

#endif // POSTFUSE_FUSE_FLOATING_H
