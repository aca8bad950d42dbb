// The scalar arithmetic with which exporters work out extents. They do it in
// i64, guard it against negative numbers, and spell a clamp with `select`.

#ifndef POSTFUSE_IMPORT_INDEXARITHMETIC_H
#define POSTFUSE_IMPORT_INDEXARITHMETIC_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// A simpler value for an integer that `op` computes, or null. Extents are
/// traced to where they enter the graph and become constants where they can.
/// What is computed from them is computed on indices, which lowering follows.
mlir::Value simplifyIndex(GraphBuilder &builder, mlir::Operation *op);

/// The index that `integer` is an `i64` copy of, or null.
mlir::Value findCastIndex(mlir::Value integer);

/// Whether `total` is known to be the sum of `parts`.
bool isSumOf(Extent total, llvm::ArrayRef<Extent> parts);

/// Whether `op` is a `cf.assert` that is known to hold.
bool isVacuousAssertion(mlir::Operation *op);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_INDEXARITHMETIC_H
