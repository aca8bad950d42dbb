// The scalar programs of the ops that combine elements, on carriers.

#ifndef POSTFUSE_ANALYSIS_SUMS_H
#define POSTFUSE_ANALYSIS_SUMS_H

#include "Analysis/ProductReads.h"
#include "Core/Scalar/ProgramBuilder.h"

namespace postfuse {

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

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_SUMS_H
