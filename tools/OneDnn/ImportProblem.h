#ifndef POSTFUSE_ONEDNN_IMPORTPROBLEM_H
#define POSTFUSE_ONEDNN_IMPORTPROBLEM_H

#include "OneDnn/Problem.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace postfuse::onednn {

/// A verified graph function that computes what oneDNN does for `problem`. The
/// location of each argument is its name, such as `wei_scale`. Throws Error if
/// the problem is not a valid one.
mlir::OwningOpRef<mlir::func::FuncOp> importProblem(const Problem &problem,
                                                    llvm::StringRef name,
                                                    mlir::MLIRContext &context);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_IMPORTPROBLEM_H
