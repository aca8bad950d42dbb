#include "postfuse/Pipelines.h"

#include "Canonicalize/Passes.h"
#include "Compiler/Driver/Pipelines.h"
#include "Compiler/Host/Pipelines.h"
#include "Import/Passes.h"
#include "ToLinalg/Passes.h"

using namespace mlir;

namespace postfuse {

void addImportPasses(OpPassManager &modulePm) { buildImportPipeline(modulePm); }

void addCanonicalizePasses(OpPassManager &modulePm,
                           const FusionOptions &options) {
  buildCanonicalizePipeline(modulePm,
                            {.fastMath = options.fastMath,
                             .forceShiftToLinear = options.forceShiftToLinear});
}

void addFusionPasses(OpPassManager &modulePm, const FusionOptions &options) {
  buildFusionPipeline(modulePm,
                      {.fastMath = options.fastMath,
                       .forceShiftToLinear = options.forceShiftToLinear,
                       .foldConstants = options.foldConstants});
}

void addToLinalgPasses(OpPassManager &modulePm) {
  modulePm.addPass(createToLinalgPass());
}

void addRuntimeCallPasses(OpPassManager &modulePm,
                          const RuntimeCallOptions &options) {
  modulePm.addPass(createToRuntimeCallsPass(
      host::compilePart, {.target = options.onVulkan ? "vulkan" : "cpu",
                          .threads = options.threads,
                          .fastMath = options.fastMath,
                          .foldConstants = options.foldConstants}));
}

LogicalResult addToLLVMPasses(OpPassManager &modulePm) {
  return host::buildUpstreamPipeline(modulePm);
}

} // namespace postfuse
