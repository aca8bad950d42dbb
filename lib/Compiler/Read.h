// The way from a source to a module that holds one entry function.

#ifndef POSTFUSE_COMPILER_READ_H
#define POSTFUSE_COMPILER_READ_H

#include "Compiler/Compiler.h"

namespace postfuse {

/// Parses text or bytecode. Null, after a diagnostic, if that fails. Throws
/// Error for a source that is past a limit.
mlir::OwningOpRef<mlir::ModuleOp> parse(const Source &source,
                                        mlir::MLIRContext &context);

/// The function called `name`. Without a name, `main`, or else the only public
/// one. Throws Error with the functions to choose from.
mlir::func::FuncOp findEntry(mlir::ModuleOp module, std::string_view name);

/// Cuts `module` down to `entry` and the symbols that it needs, of which only
/// `entry` is public. If that lies in a nested module, this takes its place.
void isolateEntry(mlir::OwningOpRef<mlir::ModuleOp> &module,
                  mlir::func::FuncOp entry);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_READ_H
