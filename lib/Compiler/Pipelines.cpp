#include "Compiler/Pipelines.h"

#include "Canonicalize/Passes.h"
#include "Fuse/Passes.h"
#include "Graph/Ops.h"
#include "Import/Passes.h"
#include "Kernel/Build.h"
#include "Lower/Passes.h"
#include "ToSPIRV/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace postfuse {
namespace {

struct OptimizeOptions : PassPipelineOptions<OptimizeOptions> {
  Option<bool> fastMath{
      *this, "fast-math",
      llvm::cl::desc("Allow rewrites that change how floats are rounded")};
  Option<bool> forceShiftToLinear{
      *this, "force-shift-to-linear",
      llvm::cl::desc(
          "Turn shifts into linears without a proof of their range")};
  Option<bool> foldConstants{
      *this, "fold-constants",
      llvm::cl::desc("Keep work on constants apart, so that it is done once"),
      llvm::cl::init(true)};
};

} // namespace

void registerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registry.insert<graph::GraphDialect>();
  kernel::insertDependentDialects(registry);
}

void registerPasses() {
  registerImportPasses();
  registerCanonicalizePasses();
  registerFusePasses();
  registerLowerPasses();
  registerToSPIRVPasses();
  PassPipelineRegistration<OptimizeOptions>(
      "postfuse-optimize", "Import, canonicalize and fuse",
      [](OpPassManager &modulePm, const OptimizeOptions &options) {
        buildImportPipeline(modulePm);
        buildFusionPipeline(modulePm,
                            {.fastMath = options.fastMath,
                             .forceShiftToLinear = options.forceShiftToLinear,
                             .foldConstants = options.foldConstants});
      });
}

void buildFusionPipeline(OpPassManager &modulePm,
                         const CompileOptions &options) {
  buildCanonicalizePipeline(modulePm,
                            {.fastMath = options.fastMath,
                             .forceShiftToLinear = options.forceShiftToLinear});
  modulePm.addNestedPass<func::FuncOp>(
      createFusePass({.foldConstants = options.foldConstants}));
}

} // namespace postfuse
