#ifndef POSTFUSE_EXPAND_ELEMENTWISE_H
#define POSTFUSE_EXPAND_ELEMENTWISE_H

#include "Core/Scalar/ProgramBuilder.h"

#include "mlir/IR/Operation.h"

namespace postfuse {

/// Whether `op` has `ElementwiseOpInterface`.
bool isElementwise(mlir::Operation *op);

/// Appends the primitives that compute one element of the elementwise `op`.
/// `operands` holds a carrier for each of its operands, in order; the result is
/// a carrier too (see Conversions.h).
Scalar expandElementwise(mlir::Operation *op, llvm::ArrayRef<Scalar> operands);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_ELEMENTWISE_H
