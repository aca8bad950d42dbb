#ifndef POSTFUSE_COMPILER_DRIVER_EXPORT_H
#define POSTFUSE_COMPILER_DRIVER_EXPORT_H

#include "Compiler/Driver/Resources.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse {

/// The plan of a lowered function, which shares no memory with the IR but that
/// of `resources`. Throws Error, listing every op that is neither a kernel nor
/// a constant.
Plan exportPlan(mlir::func::FuncOp function, const Resources &resources = {});

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_EXPORT_H
