// The way of a mixed program to LLVM: our ops become calls into the runtime,
// and upstream's passes lower the rest.

#ifndef POSTFUSE_COMPILER_HOST_PIPELINES_H
#define POSTFUSE_COMPILER_HOST_PIPELINES_H

#include "ToRuntimeCalls/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace postfuse::host {

/// The module file of a part. It is compiled in a context of its own, because a
/// running pass may neither load dialects nor take over the remarks.
std::string compilePart(mlir::OwningOpRef<mlir::ModuleOp> part,
                        const ToRuntimeCallsPassOptions &options);

/// Registers `--postfuse-to-runtime-calls` and `--postfuse-to-llvm`.
void registerPasses();

/// Adds the passes that take upstream's dialects to the LLVM dialect. They are
/// looked up by name, so `mlir::registerAllPasses` has to come first.
mlir::LogicalResult buildUpstreamPipeline(mlir::OpPassManager &modulePm);

} // namespace postfuse::host

#endif // POSTFUSE_COMPILER_HOST_PIPELINES_H
