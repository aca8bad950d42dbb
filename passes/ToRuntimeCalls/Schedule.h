#ifndef POSTFUSE_TORUNTIMECALLS_SCHEDULE_H
#define POSTFUSE_TORUNTIMECALLS_SCHEDULE_H

#include "mlir/IR/Block.h"

namespace postfuse::calls {

/// Consecutive ops of ours, which become one module.
using Part = llvm::SmallVector<mlir::Operation *>;

/// Reorders `block` so that our ops form few parts, and returns those in order.
/// No op moves past one with side effects, so two readings of a clock still
/// enclose the same work.
llvm::SmallVector<Part> gatherParts(mlir::Block &block);

} // namespace postfuse::calls

#endif // POSTFUSE_TORUNTIMECALLS_SCHEDULE_H
