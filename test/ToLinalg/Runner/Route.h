#ifndef POSTFUSE_TOLINALG_RUNNER_ROUTE_H
#define POSTFUSE_TOLINALG_RUNNER_ROUTE_H

#include "Compiler/Driver/Compiler.h"
#include "Core/Scalar/Array.h"

#include "llvm/Support/CodeGen.h"

#include <span>

namespace postfuse::testing {

/// Takes a copy of a function through `--postfuse-to-linalg`, upstream's passes
/// and LLVM. Each step throws Error.
class LinalgRoute {
public:
  /// Lowers `imported`, which is rewritten and fused first if there are options
  /// for that, and has to outlive the route.
  LinalgRoute(const ImportedFunction &imported,
              const std::optional<CompileOptions> &fusion);

  mlir::ModuleOp lowered() const { return *module; }

  /// Compiles and runs it. Arrays hold logical values, as for the reference
  /// interpreter. A result with dirty padding is an error.
  std::vector<Array> run(std::span<const Array> arguments,
                         llvm::CodeGenOptLevel level) &&;

private:
  mlir::func::FuncOp entry;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace postfuse::testing

#endif // POSTFUSE_TOLINALG_RUNNER_ROUTE_H
