// Brings `scf.for`, `scf.while` and `scf.if` to the form of groups, which
// Graph/ControlFlow.h describes.

#ifndef POSTFUSE_IMPORT_CONTROLFLOW_H
#define POSTFUSE_IMPORT_CONTROLFLOW_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::scf {
class ForOp;
} // namespace mlir::scf

namespace postfuse::importer {

/// Translates a copy of `function` in which all loops and branches are groups.
/// If one module can hold the copy, it takes the place of the body. `translate`
/// imports the ops under its argument. With `noHost`, it is enough if each call
/// can check that the groups keep their extents.
void importGroups(mlir::FunctionOpInterface function, bool noHost,
                  llvm::function_ref<void(mlir::Operation *)> translate);

/// Whether `index` is computed from constants and extents alone.
bool followsFromExtents(mlir::Value index);

/// Makes `loop` take and replace whole rows wherever a slice moves with its
/// index, and leaves the rest of each slice to ordinary ops.
void isolateRows(mlir::scf::ForOp loop);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_CONTROLFLOW_H
