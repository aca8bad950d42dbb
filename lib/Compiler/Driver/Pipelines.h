#ifndef POSTFUSE_COMPILER_DRIVER_PIPELINES_H
#define POSTFUSE_COMPILER_DRIVER_PIPELINES_H

#include "Compiler/Driver/Options.h"
#include "postfuse/Registration.h"

#include "mlir/Pass/PassManager.h"

namespace postfuse {

/// Adds what follows the import in `--postfuse-optimize`: rewrites and fusion.
void buildFusionPipeline(mlir::OpPassManager &modulePm,
                         const CompileOptions &options);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_PIPELINES_H
