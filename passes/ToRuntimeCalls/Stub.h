// The host's side of the convention in postfuse/mlir_calls.h.

#ifndef POSTFUSE_TORUNTIMECALLS_STUB_H
#define POSTFUSE_TORUNTIMECALLS_STUB_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse::calls {

/// What a stub runs, and where.
struct Embedding {
  std::string contents;
  /// A position in targetKinds.
  int64_t target = 0;
  unsigned threads = 0;
};

/// Adds a private function of `type`, on tensors and indices, that hands its
/// arguments and newly allocated results to the runtime. Its name and those of
/// its globals start with `name`.
mlir::func::FuncOp createStub(mlir::SymbolTable &symbols,
                              mlir::Location location, llvm::StringRef name,
                              mlir::FunctionType type,
                              const Embedding &embedding);

} // namespace postfuse::calls

#endif // POSTFUSE_TORUNTIMECALLS_STUB_H
