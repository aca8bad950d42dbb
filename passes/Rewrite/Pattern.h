// How a function becomes a rewrite pattern, and how a pass applies patterns.
//
// A pattern returns a plain failure if the ops are not its idiom. If they are,
// but have to stay, it tells `notifyMatchFailure` why, and that is a remark.

#ifndef POSTFUSE_REWRITE_PATTERN_H
#define POSTFUSE_REWRITE_PATTERN_H

#include "Analysis/GraphOps.h"
#include "Rewrite/Listener.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse {

/// Adds a pattern that calls `rewrite` on each op outside a chain, or only on
/// those named `root` if that is not empty. Remarks keep `name`, a literal.
void addPattern(mlir::RewritePatternSet &patterns, llvm::StringRef name,
                llvm::StringRef root, mlir::PatternBenefit benefit,
                std::function<mlir::LogicalResult(mlir::Operation *,
                                                  mlir::PatternRewriter &)>
                    rewrite);

/// Adds `rewrite(op, rewriter, arguments...)` as a pattern on ops of its type.
/// The patterns on one type are tried in the order in which they are added.
template <typename Op, typename... Arguments>
void addPattern(mlir::RewritePatternSet &patterns, llvm::StringRef name,
                mlir::LogicalResult (*rewrite)(Op, mlir::PatternRewriter &,
                                               Arguments...),
                Arguments... arguments) {
  addPattern(patterns, name, Op::getOperationName(), 1,
             [=](mlir::Operation *op, mlir::PatternRewriter &rewriter) {
               return rewrite(llvm::cast<Op>(op), rewriter, arguments...);
             });
}

/// The same for a rewrite that needs the ranges that `listener` keeps.
template <typename Op, typename... Arguments>
void addPattern(mlir::RewritePatternSet &patterns, llvm::StringRef name,
                mlir::LogicalResult (*rewrite)(Op, mlir::PatternRewriter &,
                                               RangeAnalysis &, Arguments...),
                RewriteListener &listener, Arguments... arguments) {
  addPattern(
      patterns, name, Op::getOperationName(), 1,
      [=, &listener](mlir::Operation *op, mlir::PatternRewriter &rewriter) {
        return rewrite(llvm::cast<Op>(op), rewriter,
                       listener.state().rangesAt(op), arguments...);
      });
}

/// Replaces the result of `op` by `replacement`, which has its shape and its
/// element type, and is given its layout. Always succeeds.
mlir::LogicalResult replaceResult(mlir::PatternRewriter &rewriter,
                                  mlir::Operation *op, mlir::Value replacement);

/// Whether `op` is a graph op outside a chain, or a constant tensor.
bool isRewritable(mlir::Operation *op);

/// Applies the patterns that `populate` adds to each function under `root`,
/// with the greedy driver, from the top down. The driver is given only our ops
/// and their extents, so that it neither folds nor erases those of a host.
mlir::LogicalResult applyPatterns(
    mlir::Operation *root,
    llvm::function_ref<void(mlir::RewritePatternSet &, RewriteListener &)>
        populate);

} // namespace postfuse

#endif // POSTFUSE_REWRITE_PATTERN_H
