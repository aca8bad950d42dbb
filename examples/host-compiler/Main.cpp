// A compiler that embeds postfuse, adds a pattern of its own to postfuse's,
// and can veto a fusion.

#include "Passes.h"

#include <postfuse/Pipelines.h>
#include <postfuse/Registration.h>

#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

namespace cl = llvm::cl;

enum class Output { Chains, Loops, Calls };

static cl::opt<std::string> input(cl::Positional, cl::Required,
                                  cl::desc("<file>"));
static cl::opt<float> cap("cap", cl::desc("The most that a ReLU gives"),
                          cl::init(6.0f));
static cl::opt<bool> exposeCaps("expose-caps",
                                cl::desc("Fuse no cap with its input"));
static cl::opt<Output> output(
    "emit", cl::desc("What to print"), cl::init(Output::Calls),
    cl::values(clEnumValN(Output::Chains, "chains", "The fused graph"),
               clEnumValN(Output::Loops, "loops",
                          "LLVM dialect, by way of linalg"),
               clEnumValN(Output::Calls, "calls",
                          "LLVM dialect that calls postfuse's runtime")));

static llvm::LogicalResult addPasses(mlir::PassManager &passes) {
  postfuse::addImportPasses(passes);
  passes.addPass(createCapActivationsPass(cap));
  if (exposeCaps) {
    postfuse::addCanonicalizePasses(passes);
    passes.addPass(createFuseAroundCapsPass());
  }
  switch (output.getValue()) {
  case Output::Chains:
    postfuse::addFusionPasses(passes);
    return llvm::success();
  case Output::Loops:
    postfuse::addFusionPasses(passes);
    postfuse::addToLinalgPasses(passes);
    break;
  case Output::Calls:
    postfuse::addRuntimeCallPasses(passes);
    break;
  }
  return postfuse::addToLLVMPasses(passes);
}

int main(int argc, char **argv) {
  cl::ParseCommandLineOptions(argc, argv, "A small host compiler\n");
  mlir::registerAllPasses();
  mlir::DialectRegistry registry;
  postfuse::registerDialects(registry);
  mlir::MLIRContext context(registry);

  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(input, sources, &context);
  mlir::PassManager passes(&context);
  if (!module || addPasses(passes).failed() || passes.run(*module).failed())
    return EXIT_FAILURE;
  module->print(llvm::outs());
  return EXIT_SUCCESS;
}
