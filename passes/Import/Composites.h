// Arithmetic that takes several graph ops. The operands are tensors, and
// broadcast.

#ifndef POSTFUSE_IMPORT_COMPOSITES_H
#define POSTFUSE_IMPORT_COMPOSITES_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// The quotient of two integers, rounded up or down.
mlir::Value divideRounding(GraphBuilder &builder, mlir::Value lhs,
                           mlir::Value rhs, bool upward);
/// The product of two integers at twice their width, and its high half.
Values multiplyExtended(GraphBuilder &builder, mlir::Value lhs,
                        mlir::Value rhs);
mlir::Value countOnes(GraphBuilder &builder, mlir::Value bits);
mlir::Value countTrailingZeros(GraphBuilder &builder, mlir::Value bits);

/// Squares and multiplies as LLVM's `powi` does: in its order, and a narrow
/// float in `f32`. Fails unless `exponents` is one constant.
mlir::Value raise(GraphBuilder &builder, mlir::Value base,
                  mlir::Value exponents);
mlir::Value copySign(GraphBuilder &builder, mlir::Value magnitude,
                     mlir::Value sign);

/// The value of `expression`, whose dimensions and symbols are `i64` tensors.
mlir::Value evaluateAffine(GraphBuilder &builder, mlir::AffineExpr expression,
                           mlir::ValueRange dimensions,
                           mlir::ValueRange symbols);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_COMPOSITES_H
