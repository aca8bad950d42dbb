#ifndef POSTFUSE_DECOMPOSE_PREPARE_H
#define POSTFUSE_DECOMPOSE_PREPARE_H

#include "Graph/Ops.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse {

/// Brings `function` into the form that fusion and lowering work on:
///
/// - There is no convolution or pooling, and a kernel can express each inner
///   product.
/// - A `tensor.cast` is a `postfuse.reshape`, and so no obstacle to fusion.
/// - An extent that a graph op takes as data is computed by graph ops.
/// - No `tensor.dim` needs a tensor that may never reach memory.
/// - No op is dead.
///
/// Throws Error if a product cannot be taken apart.
void prepare(mlir::FunctionOpInterface function);

/// The last two steps of `prepare`, which are no patterns: to take linear time,
/// the extents of a function have to be traced together.
void forwardExtents(mlir::RewriterBase &rewriter,
                    mlir::FunctionOpInterface function);

/// Erases the ops in `function` that have neither uses nor effects.
void eraseDeadOps(mlir::RewriterBase &rewriter,
                  mlir::FunctionOpInterface function);

/// The part of `populateDecompositionPatterns` that is about inner products.
void populateProductDecompositionPatterns(mlir::RewritePatternSet &patterns);

/// Why those patterns cannot take apart `op`, which sums in 64 bits.
std::optional<std::string> whyNotSumIn64Bits(graph::InnerProductOp op);

} // namespace postfuse

#endif // POSTFUSE_DECOMPOSE_PREPARE_H
