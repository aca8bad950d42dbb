#ifndef POSTFUSE_ANALYSIS_BLOCKORDER_H
#define POSTFUSE_ANALYSIS_BLOCKORDER_H

#include "mlir/IR/Operation.h"

namespace postfuse {

/// Orders the ops of one block.
struct BlockOrder {
  bool operator()(mlir::Operation *left, mlir::Operation *right) const {
    return left != right && left->isBeforeInBlock(right);
  }
};

/// `ops`, which are in one block, in its order and each once.
inline llvm::SmallVector<mlir::Operation *>
inBlockOrder(llvm::ArrayRef<mlir::Operation *> ops) {
  llvm::SmallVector<mlir::Operation *> sorted(ops);
  llvm::sort(sorted, BlockOrder());
  sorted.erase(llvm::unique(sorted), sorted.end());
  return sorted;
}

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_BLOCKORDER_H
