// Extents that may be dynamic, and the views that the tensor dialect has.

#ifndef POSTFUSE_TOLINALG_TENSORS_H
#define POSTFUSE_TOLINALG_TENSORS_H

#include "ToLinalg/Body.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace postfuse::structured {

using Extents = llvm::SmallVector<mlir::OpFoldResult>;

/// Whether some extent is known to be 0.
bool isEmpty(llvm::ArrayRef<mlir::OpFoldResult> shape);
mlir::RankedTensorType typeOf(llvm::ArrayRef<mlir::OpFoldResult> shape,
                              mlir::Type element);

// Arithmetic on extents. Numbers give a number.
mlir::OpFoldResult add(Builder &builder, mlir::OpFoldResult left,
                       mlir::OpFoldResult right);
mlir::OpFoldResult multiply(Builder &builder,
                            llvm::ArrayRef<mlir::OpFoldResult> factors);
mlir::OpFoldResult divideUp(Builder &builder, mlir::OpFoldResult extent,
                            int64_t divisor);
/// The sum of `terms`, in which symbol `i` is `extents[i]`.
mlir::OpFoldResult evaluate(Builder &builder,
                            llvm::ArrayRef<mlir::AffineExpr> terms,
                            llvm::ArrayRef<mlir::OpFoldResult> extents);

/// So many consecutive axes before a reshape become so many after it.
struct AxisGroup {
  size_t from = 0;
  size_t to = 0;
};

/// The axes of a reshape, in the smallest groups that are known to have as
/// many elements on both sides.
llvm::SmallVector<AxisGroup> matchAxes(llvm::ArrayRef<mlir::OpFoldResult> from,
                                       llvm::ArrayRef<mlir::OpFoldResult> to);

/// Whether createReshape() can. Upstream's lowerings do not split one axis into
/// several dynamic ones.
bool canReshape(llvm::ArrayRef<mlir::OpFoldResult> from,
                llvm::ArrayRef<mlir::OpFoldResult> to);

// Each of these creates no op if it is given what is asked for.

mlir::Value createCast(Builder &builder, mlir::Value tensor, mlir::Type type);
/// Splits axis `i` into `counts[i]` axes of `shape`, at most one dynamic.
mlir::Value createExpansion(Builder &builder, mlir::Value tensor,
                            llvm::ArrayRef<size_t> counts,
                            llvm::ArrayRef<mlir::OpFoldResult> shape);
/// Joins `counts[i]` axes into axis `i`.
mlir::Value createCollapse(Builder &builder, mlir::Value tensor,
                           llvm::ArrayRef<size_t> counts);
mlir::Value createReshape(Builder &builder, mlir::Value tensor,
                          llvm::ArrayRef<mlir::OpFoldResult> from,
                          llvm::ArrayRef<mlir::OpFoldResult> to);
mlir::Value createConcat(Builder &builder, llvm::ArrayRef<mlir::Value> pieces,
                         unsigned axis);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_TENSORS_H
