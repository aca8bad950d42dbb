#ifndef POSTFUSE_COMPILER_DRIVER_DIAGNOSTICS_H
#define POSTFUSE_COMPILER_DRIVER_DIAGNOSTICS_H

#include "Core/Plan/Module.h"

#include "mlir/IR/Location.h"

namespace postfuse {

/// Such as `model.mlir:3:8: `; empty if `location` names no file.
std::string prefixOf(mlir::Location location);

/// What took the place of an op that `message` names and MLIR no longer has.
std::optional<std::string> explainRetiredOp(llvm::StringRef message);

/// How to lower an op or a dialect of a front end that `message` names.
std::optional<std::string> explainForeignOp(llvm::StringRef message);

/// Throws Error with that advice if the import, which made `remarks`, left such
/// an op under `root`.
void refuseForeignOps(mlir::Operation *root, std::span<const Remark> remarks);

/// What to do about `file`, if it is bytecode from a later MLIR than ours.
std::optional<std::string> explainNewerBytecode(llvm::StringRef file);

/// Runs `stage`, and adds the remarks that it makes to `remarks`. If it fails,
/// throws Error with its diagnostics.
void runStage(mlir::MLIRContext &context, std::vector<Remark> &remarks,
              llvm::function_ref<llvm::LogicalResult()> stage);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_DIAGNOSTICS_H
