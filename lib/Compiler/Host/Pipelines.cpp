#include "Compiler/Host/Pipelines.h"

#include "Compiler/Driver/Compiler.h"
#include "Compiler/Host/CheckedCasts.h"
#include "Compiler/Host/Prepare.h"
#include "Core/File/ModuleFile.h"
#include "Core/Plan/TargetKinds.h"
#include "Core/Support/Error.h"
#include "Import/Passes.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace postfuse::host {
namespace {

constexpr llvm::StringLiteral toLinalg =
    "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor),"
    "convert-elementwise-to-linalg";

// Deallocation follows only structured loops.
constexpr llvm::StringLiteral toBuffers =
    "lift-cf-to-scf,canonicalize,empty-tensor-to-alloc-tensor,"
    "one-shot-bufferize{bufferize-function-boundaries "
    "allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map}";

constexpr llvm::StringLiteral deallocation =
    "scf-forall-to-for,buffer-deallocation-pipeline,"
    "convert-bufferization-to-memref";

constexpr llvm::StringLiteral toLlvm =
    "convert-linalg-to-loops,func.func(lower-vector-multi-reduction),"
    "convert-vector-to-scf,expand-strided-metadata,lower-affine,"
    "convert-scf-to-cf,"
    "arith-expand{include-bf16 include-f4e2m1 include-f8e8m0},"
    "convert-vector-to-llvm,convert-math-to-llvm,convert-math-to-libm,"
    "convert-to-llvm,reconcile-unrealized-casts";

LogicalResult
buildWholePipeline(OpPassManager &modulePm, StringRef options,
                   function_ref<LogicalResult(const Twine &)> report) {
  std::unique_ptr<Pass> toCalls = createToRuntimeCallsPass(compilePart);
  if (failed(toCalls->initializeOptions(options, report)))
    return failure();
  buildImportPipeline(modulePm);
  modulePm.addPass(std::move(toCalls));
  return buildUpstreamPipeline(modulePm);
}

} // namespace

std::string compilePart(OwningOpRef<ModuleOp> part,
                        const ToRuntimeCallsPassOptions &options) {
  std::string bytecode;
  llvm::raw_string_ostream stream(bytecode);
  if (failed(writeBytecodeToFile(*part, stream)))
    fail("a part of the program cannot be written as bytecode");
  std::ostringstream file;
  writeModule(
      Compiler().compile(Source{bytecode},
                         {.fastMath = options.fastMath,
                          .foldConstants = options.foldConstants,
                          .deviceCode = needsDeviceCode(options.target)}),
      file);
  return std::move(file).str();
}

void registerPasses() {
  registerPass([] { return createToRuntimeCallsPass(compilePart); });
  registerPassPipeline(
      "postfuse-to-llvm",
      "Import, call the runtime for our ops, and lower the rest to LLVM; takes "
      "the options of --postfuse-to-runtime-calls",
      buildWholePipeline, [](auto) {});
}

LogicalResult buildUpstreamPipeline(OpPassManager &modulePm) {
  if (failed(parsePassPipeline(toLinalg, modulePm)))
    return failure();
  modulePm.addPass(createPreparePass());
  if (failed(parsePassPipeline(toBuffers, modulePm)))
    return failure();
  modulePm.addPass(createCheckedCastsPass());
  return parsePassPipeline((deallocation + "," + toLlvm).str(), modulePm);
}

} // namespace postfuse::host
