// What the loops and branches of `scf` do, and the ops of `tensor` that take
// and replace parts of what they carry.

#ifndef POSTFUSE_COMPILER_REFERENCE_CONTROLFLOW_H
#define POSTFUSE_COMPILER_REFERENCE_CONTROLFLOW_H

#include "Compiler/Reference/Frame.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace postfuse::reference {

/// Runs all ops of a block but its terminator.
using BlockRunner = llvm::function_ref<void(mlir::Block &)>;

/// Runs `op` if it is an `scf.for`, an `scf.while` or an `scf.if`, and tells
/// whether it is.
bool runControlFlow(mlir::Operation *op, Frame &frame, BlockRunner run);

/// Gives the element as an array of rank 0.
Array evaluate(mlir::tensor::ExtractOp op, const Frame &frame);
Array evaluate(mlir::tensor::ExtractSliceOp op, const Frame &frame);
Array evaluate(mlir::tensor::InsertOp op, Element element, const Frame &frame);
Array evaluate(mlir::tensor::InsertSliceOp op, const Frame &frame);

} // namespace postfuse::reference

#endif // POSTFUSE_COMPILER_REFERENCE_CONTROLFLOW_H
