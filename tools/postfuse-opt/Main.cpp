// mlir-opt with postfuse's dialects and passes.

#include "Compiler/Diagnostics.h"
#include "postfuse/Registration.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

/// Adds a note to errors about retired ops. The parser loads `func` after
/// mlir-opt has set up its printer, so this handler sees each error first.
static void noteRetiredOps(mlir::MLIRContext *context,
                           mlir::func::FuncDialect * /*dialect*/) {
  context->getDiagEngine().registerHandler([](mlir::Diagnostic &diagnostic) {
    if (auto note = postfuse::explainRetiredOp(diagnostic.str()))
      diagnostic.attachNote() << *note;
    return mlir::failure();
  });
}

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  postfuse::registerPasses();
  mlir::DialectRegistry registry;
  postfuse::registerDialects(registry);
  registry.addExtension(noteRetiredOps);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "postfuse's optimizer\n", registry));
}
