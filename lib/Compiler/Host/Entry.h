#ifndef POSTFUSE_COMPILER_HOST_ENTRY_H
#define POSTFUSE_COMPILER_HOST_ENTRY_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse::host {

/// Adds a function beside `entry` that calls it and is easy to call from C++:
/// each scalar is a tensor of rank 0, and no tensor argument is written to.
/// Returns its name.
std::string addUniformEntry(mlir::func::FuncOp entry);

/// Whether `function` declares one of the printers of MLIR's runner library.
bool isRunnerPrinter(mlir::func::FuncOp function);

} // namespace postfuse::host

#endif // POSTFUSE_COMPILER_HOST_ENTRY_H
