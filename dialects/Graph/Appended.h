// The result of a `quantize_weights` that appends its compensations.

#ifndef POSTFUSE_GRAPH_APPENDED_H
#define POSTFUSE_GRAPH_APPENDED_H

#include "Core/Layout.h"
#include "Graph/Ops.h"

#include "mlir/IR/AffineExpr.h"

namespace postfuse::graph {

/// Weights in `layout`, and after them `compensations` sums over `axes`.
struct Appended {
  Layout layout;
  llvm::ArrayRef<int64_t> axes;
  int64_t compensations = 0;

  /// What `op` appends. It has a valid tag for that.
  static Appended of(QuantizeWeightsOp op);

  /// The bytes that they take. Symbol `i` is the extent of axis `i`, where
  /// `weights` has a dynamic one.
  mlir::AffineExpr countBytes(mlir::RankedTensorType weights) const;
  /// The tensor of those bytes.
  mlir::RankedTensorType typeFor(mlir::RankedTensorType weights) const;
};

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_APPENDED_H
