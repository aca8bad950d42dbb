// How an inner product divides into a contraction and the program after it.

#ifndef POSTFUSE_LOWER_PRODUCTS_H
#define POSTFUSE_LOWER_PRODUCTS_H

#include "Core/ElementType.h"
#include "Graph/Ops.h"

namespace postfuse::lower {

/// Whether `parameter`, which may be null, varies along a summed axis of the
/// operand whose axes are `letters`.
bool variesAlongSum(mlir::Value parameter, llvm::StringRef letters,
                    const graph::ProductAxes &axes);

/// Whether `op` sums integers and not floats.
bool sumsIntegers(graph::InnerProductOp op);

/// Whether a contraction can read elements of `type`.
bool isReadable(ElementType type);
/// Whether it can expand weights of `type` with a scale and a zero point.
bool isQuantized(ElementType type);

/// Whether one kernel can express `op`.
bool fitsOneKernel(graph::InnerProductOp op);

/// Moves whatever one kernel cannot express out of `op`, into plain graph ops
/// with the same results. May erase `op`.
void decomposeProduct(graph::InnerProductOp op);

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_PRODUCTS_H
