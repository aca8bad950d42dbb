// mlir-opt with postfuse's dialects, passes and limits.

#include "Compiler/Driver/CrashGuard.h"
#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Read.h"
#include "Support/Inputs.h"
#include "Support/OutputFiles.h"
#include "postfuse/Registration.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_os_ostream.h"

#include <atomic>
#include <csignal>

using namespace mlir;
using namespace postfuse::tools;

/// Adds a note to errors about retired and foreign ops. The parser loads `func`
/// after mlir-opt has set up its printer, so this handler sees each error
/// first.
static void noteRetiredOps(MLIRContext *context,
                           func::FuncDialect * /*dialect*/) {
  context->getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
    if (auto note = postfuse::explainRetiredOp(diagnostic.str()))
      diagnostic.attachNote() << *note;
    if (auto note = postfuse::explainForeignOp(diagnostic.str());
        note && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      diagnostic.attachNote() << *note;
    return failure();
  });
}

/// Whether mlir-opt is reading or verifying its input, on any of its threads.
static std::atomic<bool> isReading = false;

/// Makes a plain error of a crash on a malformed source. A crash in a pass
/// still prints its stack trace.
static void exitOnCrashWhileReading(DialectRegistry &registry,
                                    MlirOptMainConfig &config) {
  // Each part of the input gets a new context, and then a new pipeline.
  registry.addExtension(
      +[](MLIRContext *, BuiltinDialect *) { isReading = true; });
  config.setPassPipelineSetupFn([original = config](PassManager &passes) {
    isReading = false;
    return original.setupPassPipeline(passes);
  });
  llvm::sys::AddSignalHandler(
      [](void *) {
        if (!isReading)
          return;
        llvm::errs() << "postfuse-opt: error: " << postfuse::crashReason
                     << '\n';
        std::_Exit(EXIT_FAILURE);
      },
      nullptr);
}

/// mlir-opt's reader cannot be given our checks of attributes and types, so
/// bytecode is read once with those before it gets there. Throws Error.
static void tryToRead(const llvm::MemoryBuffer &bytecode,
                      const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  std::vector<postfuse::Remark> remarks;
  postfuse::runStage(context, remarks, [&] {
    return success(static_cast<bool>(
        postfuse::parse(llvm::MemoryBuffer::getMemBuffer(bytecode), context,
                        /*verify=*/false)));
  });
}

static LogicalResult optimize(const Input &input, const std::string &outputPath,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &config) {
  std::unique_ptr<llvm::MemoryBuffer> source =
      postfuse::admitToBuffer({input.text(), input.name});
  if (isBytecode(*source))
    tryToRead(*source, registry);
  LogicalResult result = failure();
  OutputFiles files;
  files.add(outputPath, [&](std::ostream &file) {
    llvm::raw_os_ostream stream(file);
    result = MlirOptMain(stream, std::move(source), registry, config);
  });
  if (succeeded(result))
    files.commit();
  return result;
}

int main(int argc, char **argv) {
  registerAllPasses();
  postfuse::registerPasses();
  DialectRegistry registry;
  postfuse::registerDialects(registry);
  registry.addExtension(noteRetiredOps);
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "postfuse's optimizer\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));

  exitOnCrashWhileReading(registry, config);
  llvm::InitLLVM llvmState(argc, argv);
  // A full quota is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return asMainReturnCode(optimize(Input(input), output, registry, config));
  } catch (const std::exception &error) {
    llvm::errs() << "postfuse-opt: error: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
