// The result of a `quantize_weights` that appends its compensations.

#ifndef POSTFUSE_GRAPH_APPENDED_H
#define POSTFUSE_GRAPH_APPENDED_H

#include "Core/Index/Layout.h"
#include "Graph/Ops.h"

#include "mlir/IR/AffineExpr.h"

namespace postfuse::graph {

/// Weights in `layout`, and after them `compensations` sums over `axes`.
struct Appended {
  /// A compensation is an `i32` or an `f32`.
  static constexpr int64_t compensationBytes = 4;

  Layout layout;
  llvm::ArrayRef<int64_t> axes;
  int64_t compensations = 0;

  /// What `op` appends. It has a valid tag for that.
  static Appended of(QuantizeWeightsOp op);

  /// Where the parts lie, in bytes. Symbol `i` is the extent of axis `i` of the
  /// weights, where that is dynamic.
  struct Places {
    /// The padded extents that each compensation spans.
    llvm::SmallVector<mlir::AffineExpr> compensationShape;
    mlir::AffineExpr weightsEnd;
    mlir::AffineExpr compensationBegin;
    mlir::AffineExpr end;
  };

  Places locate(mlir::RankedTensorType weights) const;
  /// The tensor that holds all the parts.
  mlir::RankedTensorType typeFor(mlir::RankedTensorType weights) const;
};

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_APPENDED_H
