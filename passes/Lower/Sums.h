// The scalar programs of the ops that combine elements, on carriers.

#ifndef POSTFUSE_LOWER_SUMS_H
#define POSTFUSE_LOWER_SUMS_H

#include "Core/ProgramBuilder.h"
#include "Lower/ProductReads.h"

namespace postfuse::lower {

/// The result of `op` from a contraction's sums over `terms` products.
/// `valueOf` gives the carrier of a parameter.
Scalar expandProduct(graph::InnerProductOp op,
                     const ProductReads::AfterSum &parameters,
                     const Size &terms, ProgramBuilder &builder,
                     llvm::function_ref<Scalar(const Node &)> valueOf);

/// Combines `element`, of `type`, over the reduced axes of a kernel.
Scalar expandReduction(graph::ReduceKind kind, Scalar element,
                       ElementType type);

/// The `i8` weight that `op` makes of `operands`: the input, and any scale.
Scalar expandQuantization(graph::QuantizeWeightsOp op,
                          llvm::ArrayRef<Scalar> operands);

/// The compensations that `op` asks for, in order, from the `sum` of weights.
llvm::SmallVector<Scalar> expandCompensations(graph::QuantizeWeightsOp op,
                                              Scalar sum);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_SUMS_H
