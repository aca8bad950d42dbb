#ifndef POSTFUSE_MERGE_BRANCHES_H
#define POSTFUSE_MERGE_BRANCHES_H

#include "Graph/Ops.h"

namespace postfuse::merge {

/// An inner product, and the elementwise ops that alone use each other's
/// results after it.
struct Branch {
  explicit Branch(graph::InnerProductOp product);

  graph::InnerProductOp product() const {
    return llvm::cast<graph::InnerProductOp>(ops.front());
  }
  mlir::Value result() const { return ops.back()->getResult(0); }

  /// A later op that the kernel of this branch would take in; else null.
  mlir::Operation *findFusibleUser() const;

  llvm::SmallVector<mlir::Operation *> ops;
};

/// Whether `op` computes each element from those at the same index, and its
/// result has no layout.
bool isPlainElementwise(mlir::Operation *op);

} // namespace postfuse::merge

#endif // POSTFUSE_MERGE_BRANCHES_H
