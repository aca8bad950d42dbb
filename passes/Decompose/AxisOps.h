#ifndef POSTFUSE_DECOMPOSE_AXISOPS_H
#define POSTFUSE_DECOMPOSE_AXISOPS_H

#include "Graph/Ops.h"

#include "mlir/IR/PatternMatch.h"

namespace postfuse {

/// Moves all that elementwise ops can do out of `op`, where it fuses with the
/// neighbours. Fails if `op` is in its simplest form already:
///
/// - What combines elements works on `f32`, `i32` or `i64`.
/// - An argsort is ascending, and works on `i32` or `i64`.
/// - A scatter moves whole bytes, and drops the updates that are out of range.
///   Its indices hold `i64`. On either side of the axis, they repeat along all
///   axes or along none.
mlir::LogicalResult decomposeAxisOp(graph::AxisOpInterface op,
                                    mlir::PatternRewriter &rewriter);

} // namespace postfuse

#endif // POSTFUSE_DECOMPOSE_AXISOPS_H
