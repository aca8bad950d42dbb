// What an MLIR tool needs in order to offer postfuse's dialects and passes.

#ifndef POSTFUSE_COMPILER_PIPELINES_H
#define POSTFUSE_COMPILER_PIPELINES_H

#include "Compiler/Options.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"

namespace postfuse {

/// Adds our dialects and all of upstream's, which load only if they are used.
void registerDialects(mlir::DialectRegistry &registry);

/// Registers each of our passes, and `--postfuse-optimize`.
void registerPasses();

/// Adds what follows the import in `--postfuse-optimize`: rewrites and fusion.
void buildFusionPipeline(mlir::OpPassManager &modulePm,
                         const CompileOptions &options);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_PIPELINES_H
