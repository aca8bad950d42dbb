#include "Compiler/Driver/Pipelines.h"

#include "Canonicalize/Passes.h"
#include "Fuse/Passes.h"
#include "Layouts/Passes.h"
#include "Merge/Passes.h"
#include "Winograd/Passes.h"

using namespace mlir;

namespace postfuse {

void buildFusionPipeline(OpPassManager &modulePm,
                         const CompileOptions &options) {
  buildCanonicalizePipeline(modulePm,
                            {.fastMath = options.fastMath,
                             .forceShiftToLinear = options.forceShiftToLinear});
  if (options.foldConstants)
    modulePm.addPass(createMergeProductsPass());
  modulePm.addPass(createChooseLayoutsPass());
  if (options.fastMath)
    modulePm.addPass(createWinogradPass());
  modulePm.addPass(createFusePass({.foldConstants = options.foldConstants}));
}

} // namespace postfuse
