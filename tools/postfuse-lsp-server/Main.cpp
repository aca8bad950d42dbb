// mlir-lsp-server with postfuse's dialects.

#include "postfuse/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

#include <cstdlib>

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  postfuse::registerDialects(registry);
  return mlir::MlirLspServerMain(argc, argv, registry).succeeded()
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
