// The way from upstream dialects into the graph dialect.

#ifndef POSTFUSE_IMPORT_PASSES_H
#define POSTFUSE_IMPORT_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace postfuse {

#define GEN_PASS_DECL
#include "Import/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "Import/Passes.h.inc"

/// Appends the passes that import a module.
inline void buildImportPipeline(mlir::OpPassManager &modulePm,
                                const ImportPassOptions &options = {}) {
  modulePm.addPass(createImportPass(options));
}

} // namespace postfuse

#endif // POSTFUSE_IMPORT_PASSES_H
