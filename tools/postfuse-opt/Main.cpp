// mlir-opt with postfuse's dialects, passes and limits.

#include "Compiler/Diagnostics.h"
#include "Compiler/Limits.h"
#include "Core/Error.h"
#include "postfuse/Registration.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

/// Adds a note to errors about retired ops. The parser loads `func` after
/// mlir-opt has set up its printer, so this handler sees each error first.
static void noteRetiredOps(MLIRContext *context,
                           func::FuncDialect * /*dialect*/) {
  context->getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
    if (auto note = postfuse::explainRetiredOp(diagnostic.str()))
      diagnostic.attachNote() << *note;
    return failure();
  });
}

static std::unique_ptr<llvm::MemoryBuffer> readSource(StringRef path) {
  std::string reason;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &reason);
  if (!file)
    postfuse::fail(reason);
  StringRef name = file->getBufferIdentifier();
  StringRef admitted = postfuse::admitSource(file->getBuffer(), name);
  if (admitted.size() == file->getBufferSize())
    return file;
  return llvm::MemoryBuffer::getMemBufferCopy(admitted, name);
}

static LogicalResult optimize(StringRef inputPath, StringRef outputPath,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &config) {
  std::unique_ptr<llvm::MemoryBuffer> source = readSource(inputPath);
  std::string reason;
  auto output = openOutputFile(outputPath, &reason);
  if (!output)
    postfuse::fail(reason);
  if (failed(MlirOptMain(output->os(), std::move(source), registry, config)))
    return failure();
  output->keep();
  return success();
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

  llvm::InitLLVM llvmState(argc, argv);
  try {
    return asMainReturnCode(optimize(input, output, registry, config));
  } catch (const postfuse::Error &error) {
    llvm::errs() << "postfuse-opt: error: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
