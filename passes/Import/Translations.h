// The translations, one for each family of upstream ops.
//
// Each builds graph ops at the builder's insertion point and returns a tensor
// for each result of the op, which it leaves in place. If there is no exact
// translation it throws an Error with the reason. What it has built by then
// has no uses, and goes when the pass removes dead ops.

#ifndef POSTFUSE_IMPORT_TRANSLATIONS_H
#define POSTFUSE_IMPORT_TRANSLATIONS_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// The tensor that graph ops use for an operand of an upstream op. A scalar
/// becomes a tensor of rank 0, and an index holds `i64`.
mlir::Value readOperand(GraphBuilder &builder, mlir::Value operand);
Values readOperands(GraphBuilder &builder, mlir::ValueRange operands);
/// `extent` as an `i64` tensor of rank 0.
mlir::Value readExtent(GraphBuilder &builder, Extent extent);

/// The constant that the scalar `value` is, as a tensor of rank 0, or null.
mlir::Value readConstant(GraphBuilder &builder, mlir::Value value);

/// An `arith` or `math` op, or `tosa.apply_scale`, on scalars or on tensors,
/// applied to the tensors `operands`, which broadcast.
Values translateArithmetic(GraphBuilder &builder, mlir::Operation *op,
                           mlir::ValueRange operands);
Values translateLinalg(GraphBuilder &builder, mlir::Operation *op);
mlir::Value translateTensor(GraphBuilder &builder, mlir::Operation *op);
mlir::Value translateTosa(GraphBuilder &builder, mlir::Operation *op);

/// `op` applied to `operands` if it is a `tosa.apply_scale`, or else null.
mlir::Value translateApplyScale(GraphBuilder &builder, mlir::Operation *op,
                                mlir::ValueRange operands);

/// Whether `op` is a `tensor.insert_slice` that is translated with its user.
bool continuesRun(mlir::Operation *op);
mlir::Value translateInsertSlice(GraphBuilder &builder, mlir::Operation *last);
mlir::Value translateInsert(GraphBuilder &builder, mlir::Operation *op);

/// Declines an op that no translation knows.
[[noreturn]] inline void failUnknown(mlir::Operation *op) {
  fail(op->getName().getStringRef().str(), " has no exact equivalent");
}

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_TRANSLATIONS_H
