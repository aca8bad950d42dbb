// The way of a mixed program to LLVM: our ops become calls into the runtime,
// and upstream's passes lower the rest.

#ifndef POSTFUSE_HOST_PIPELINES_H
#define POSTFUSE_HOST_PIPELINES_H

#include "mlir/Pass/PassManager.h"

namespace postfuse::host {

/// Registers `--postfuse-to-runtime-calls` and `--postfuse-to-llvm`.
void registerPasses();

/// Adds the passes that take upstream's dialects to the LLVM dialect. They are
/// looked up by name, so `mlir::registerAllPasses` has to come first.
mlir::LogicalResult buildUpstreamPipeline(mlir::OpPassManager &modulePm);

} // namespace postfuse::host

#endif // POSTFUSE_HOST_PIPELINES_H
