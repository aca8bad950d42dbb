#include "postfuse/Registration.h"

#include "Canonicalize/Passes.h"
#include "Compiler/Host/Pipelines.h"
#include "Fuse/Passes.h"
#include "Import/Passes.h"
#include "Layouts/Passes.h"
#include "Lower/Passes.h"
#include "Merge/Passes.h"
#include "ToLinalg/Passes.h"
#include "ToSPIRV/Passes.h"
#include "Winograd/Passes.h"
#include "postfuse/Pipelines.h"

#include "mlir/Pass/PassRegistry.h"

#include <mutex>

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

void registerEachPass() {
  registerImportPasses();
  registerCanonicalizePasses();
  registerMergePasses();
  registerLayoutsPasses();
  registerWinogradPasses();
  registerFusePasses();
  registerLowerPasses();
  registerToLinalgPasses();
  registerToSPIRVPasses();
  host::registerPasses();
  PassPipelineRegistration<OptimizeOptions>(
      "postfuse-optimize", "Import, canonicalize and fuse",
      [](OpPassManager &modulePm, const OptimizeOptions &options) {
        addImportPasses(modulePm);
        addFusionPasses(modulePm,
                        {.fastMath = options.fastMath,
                         .forceShiftToLinear = options.forceShiftToLinear,
                         .foldConstants = options.foldConstants});
      });
}

} // namespace

void registerPasses() {
  // With assertions, MLIR aborts when a pipeline is registered twice.
  static std::once_flag registered;
  std::call_once(registered, registerEachPass);
}

} // namespace postfuse
