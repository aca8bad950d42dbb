// The scalar programs of the ops that combine elements, on carriers.

#ifndef POSTFUSE_EXPAND_SUMS_H
#define POSTFUSE_EXPAND_SUMS_H

#include "Expand/Conversions.h"
#include "Graph/Ops.h"

namespace postfuse {

/// The result of `op` from its `sum`: times those `scales` that the terms did
/// not take, plus the `bias`, and converted.
Scalar finishProduct(graph::InnerProductOp op, TypedScalar sum,
                     llvm::ArrayRef<TypedScalar> scales,
                     std::optional<TypedScalar> bias);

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

#endif // POSTFUSE_EXPAND_SUMS_H
