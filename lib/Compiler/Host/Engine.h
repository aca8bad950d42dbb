#ifndef POSTFUSE_COMPILER_HOST_ENGINE_H
#define POSTFUSE_COMPILER_HOST_ENGINE_H

#include "Core/Scalar/Array.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CodeGen.h"

#include <span>

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace postfuse::host {

/// A function in upstream's dialects, compiled by LLVM into this process. It
/// can call the C library and MLIR's runner libraries.
class Engine {
public:
  /// Lowers the module of `entry` in place. The arguments and results of
  /// `entry` are scalars, ranked tensors, or memrefs with the identity layout.
  /// `symbols` define further external functions. Throws Error.
  Engine(mlir::func::FuncOp entry, const llvm::StringMap<void *> &symbols,
         llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default);
  ~Engine();

  /// Runs the function, which may write to those `arguments` that are memrefs.
  /// Each of `results` comes with its type and rank, and gets the rest.
  void invoke(std::span<Array> arguments, std::span<Array> results) const;

private:
  std::unique_ptr<mlir::ExecutionEngine> engine;
  void (*function)(void **) = nullptr;
};

} // namespace postfuse::host

#endif // POSTFUSE_COMPILER_HOST_ENGINE_H
