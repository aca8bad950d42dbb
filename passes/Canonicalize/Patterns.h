// The groups that the published sets of patterns are made of. Each has a file.

#ifndef POSTFUSE_CANONICALIZE_PATTERNS_H
#define POSTFUSE_CANONICALIZE_PATTERNS_H

#include "Analysis/Matchers.h"
#include "Rewrite/Pattern.h"

namespace postfuse::canonicalize {

void populateIdentityPatterns(mlir::RewritePatternSet &patterns);
void populateConversionPatterns(mlir::RewritePatternSet &patterns);

void populateCheckPatterns(mlir::RewritePatternSet &patterns,
                           RewriteListener &listener);
void populateSelectionPatterns(mlir::RewritePatternSet &patterns);
void populateActivationPatterns(mlir::RewritePatternSet &patterns);
void populateSaturationPatterns(mlir::RewritePatternSet &patterns);
void populateRequantizationPatterns(mlir::RewritePatternSet &patterns,
                                    RewriteListener &listener);
void populateWideSumPatterns(mlir::RewritePatternSet &patterns,
                             RewriteListener &listener);
void populateShufflePatterns(mlir::RewritePatternSet &patterns);
void populateBorderPatterns(mlir::RewritePatternSet &patterns);
void populateReductionPatterns(mlir::RewritePatternSet &patterns);

/// Keeps the first of each set of equal graph ops or constants in a block.
///
/// Upstream's CSE would also merge and erase a host's ops. And it hashes all
/// the chains of one type alike, so it takes quadratic time on fused functions.
void mergeEqualOps(mlir::Operation *root);

/// A constant of rank 0 whose scalar `type` holds `number`.
mlir::Value createNumber(mlir::OpBuilder &builder, mlir::Location location,
                         mlir::Type type, double number);

} // namespace postfuse::canonicalize

#endif // POSTFUSE_CANONICALIZE_PATTERNS_H
