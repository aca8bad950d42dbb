// The sizes that lowering records on a loop and on the ops that take or replace
// its rows. What reads them throws Error if they are missing or malformed.

#ifndef POSTFUSE_KERNEL_GROUPS_H
#define POSTFUSE_KERNEL_GROUPS_H

#include "Core/Index/Size.h"

#include "mlir/IR/Operation.h"

namespace postfuse::kernel {

inline constexpr llvm::StringLiteral countAttrName = "kernel.count";
inline constexpr llvm::StringLiteral rowsAttrName = "kernel.rows";

/// In iteration `i`, the `count` rows from `first + i * step` on.
struct Rows {
  Size first;
  Size step;
  Size count;
};

void setCount(mlir::Operation *loop, const Size &count);
Size getCount(mlir::Operation *loop);

void setRows(mlir::Operation *slice, const Rows &rows);
Rows getRows(mlir::Operation *slice);

} // namespace postfuse::kernel

#endif // POSTFUSE_KERNEL_GROUPS_H
