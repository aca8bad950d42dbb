// postfuse's dialects and passes, for a stock mlir-opt to load.

#include "postfuse/Registration.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

/// For `--load-dialect-plugin`, which then brings the passes too.
extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "postfuse", POSTFUSE_VERSION,
          [](mlir::DialectRegistry *registry) {
            postfuse::registerDialects(*registry);
            postfuse::registerPasses();
          }};
}

/// For `--load-pass-plugin`, which is enough for a file without our ops.
extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "postfuse", POSTFUSE_VERSION,
          postfuse::registerPasses};
}
