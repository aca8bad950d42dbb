#ifndef POSTFUSE_COMPILER_DRIVER_DIAGNOSTICS_H
#define POSTFUSE_COMPILER_DRIVER_DIAGNOSTICS_H

#include "Core/Plan/Module.h"

#include "mlir/IR/Location.h"

namespace postfuse {

/// Such as `model.mlir:3:8: `; empty if `location` names no file.
std::string prefixOf(mlir::Location location);

/// What took the place of an op that `message` names and MLIR no longer has.
std::optional<std::string> explainRetiredOp(llvm::StringRef message);

/// Runs `stage`, and adds the remarks that it makes to `remarks`. If it fails,
/// throws Error with its diagnostics.
void runStage(mlir::MLIRContext &context, std::vector<Remark> &remarks,
              llvm::function_ref<llvm::LogicalResult()> stage);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_DIAGNOSTICS_H
