#include "Compiler/Pipelines.h"

#include "Canonicalize/Passes.h"
#include "Canonicalize/RangeInterface.h"
#include "Fuse/Passes.h"
#include "Graph/Ops.h"
#include "Kernel/Build.h"
#include "Merge/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

using namespace mlir;

namespace postfuse {

void registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<graph::GraphDialect>();
  registerRangeInterface(registry);
  kernel::insertDependentDialects(registry);
}

void buildFusionPipeline(OpPassManager &modulePm,
                         const CompileOptions &options) {
  buildCanonicalizePipeline(modulePm,
                            {.fastMath = options.fastMath,
                             .forceShiftToLinear = options.forceShiftToLinear});
  if (options.foldConstants)
    modulePm.addNestedPass<func::FuncOp>(createMergeProductsPass());
  modulePm.addNestedPass<func::FuncOp>(
      createFusePass({.foldConstants = options.foldConstants}));
}

} // namespace postfuse
