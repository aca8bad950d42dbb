// Rewrites from the graph dialect to itself.

#ifndef POSTFUSE_CANONICALIZE_PASSES_H
#define POSTFUSE_CANONICALIZE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace postfuse {

#define GEN_PASS_DECL
#include "Canonicalize/Passes.h.inc"

/// The ways in which the user lets rewrites change results.
struct RewriteOptions {
  /// Linears may fold with their neighbours, and may be one FMA.
  bool fastMath = false;
  /// Shifts become linears without a proof that their input is in range.
  bool forceShiftToLinear = false;
};

/// Adds the passes of `--postfuse-canonicalize`.
void buildCanonicalizePipeline(mlir::OpPassManager &modulePm,
                               const RewriteOptions &options);

/// Registers the pipeline and each of its passes.
void registerCanonicalizePasses();

} // namespace postfuse

#endif // POSTFUSE_CANONICALIZE_PASSES_H
