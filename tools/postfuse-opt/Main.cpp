// mlir-opt with postfuse's dialects and passes.

#include "postfuse/Registration.h"

#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::registerAllPasses();
  postfuse::registerPasses();
  mlir::DialectRegistry registry;
  postfuse::registerDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "postfuse's optimizer\n", registry));
}
