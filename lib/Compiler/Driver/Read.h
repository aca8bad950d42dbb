// The way from a source to a module that holds one entry function.

#ifndef POSTFUSE_COMPILER_DRIVER_READ_H
#define POSTFUSE_COMPILER_DRIVER_READ_H

#include "Compiler/Driver/Compiler.h"

#include "llvm/Support/MemoryBuffer.h"

namespace postfuse {

/// A copy of `source` for MLIR to read. Throws Error if it is past a limit.
std::unique_ptr<llvm::MemoryBuffer> admitToBuffer(const Source &source);

/// Parses text or bytecode, and may `verify` its ops. Null, after a diagnostic,
/// if that fails.
mlir::OwningOpRef<mlir::ModuleOp>
parse(std::unique_ptr<llvm::MemoryBuffer> admitted, mlir::MLIRContext &context,
      bool verify = true);

/// Makes each `ml_program.func` a `func.func`.
void convertProgramFunctions(mlir::ModuleOp module);

/// The function called `name`. Without a name, `main`, or else the only public
/// one. Throws Error with the functions to choose from.
mlir::func::FuncOp findEntry(mlir::ModuleOp module, std::string_view name);

/// Cuts `module` down to `entry` and the symbols that it needs, of which only
/// `entry` is public. If that lies in a nested module, this takes its place.
void isolateEntry(mlir::OwningOpRef<mlir::ModuleOp> &module,
                  mlir::func::FuncOp entry);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_READ_H
