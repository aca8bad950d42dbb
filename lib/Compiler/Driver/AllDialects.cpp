// A file of its own, so that only its callers link all of MLIR.

#include "Compiler/Driver/InputDialects.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"

void postfuse::registerDialects(mlir::DialectRegistry &registry) {
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  registerInputDialects(registry);
}
