// The scalar arithmetic with which exporters work out extents. They do it in
// i64, guard it against negative numbers, and spell a clamp with `select`.

#ifndef POSTFUSE_IMPORT_INDEXARITHMETIC_H
#define POSTFUSE_IMPORT_INDEXARITHMETIC_H

#include "Import/GraphBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace postfuse::importer {

/// A simpler value for an integer that `op` computes, or null. Extents are
/// traced to where they enter the graph and become constants where they can.
/// What is computed from them is computed on indices, which lowering follows.
mlir::Value simplifyIndex(GraphBuilder &builder, mlir::Operation *op);

/// The index that `integer` is an `i64` copy of, or null.
mlir::Value findCastIndex(mlir::Value integer);

/// Whether `total` is known to be the sum of `parts`.
bool isSumOf(Extent total, llvm::ArrayRef<Extent> parts);

/// An `i1` scalar, which is a constant if the comparison can be decided.
mlir::Value compareExtents(GraphBuilder &builder,
                           mlir::arith::CmpIPredicate predicate, Extent lhs,
                           Extent rhs);
Extent selectExtent(GraphBuilder &builder, mlir::Value condition, Extent onTrue,
                    Extent onFalse);

/// Gives `op` a form that a module can assert, if it tests extents. Returns
/// whether it is known to hold.
bool simplifyAssertion(GraphBuilder &builder, mlir::cf::AssertOp op);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_INDEXARITHMETIC_H
