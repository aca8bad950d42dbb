#ifndef POSTFUSE_COMPILER_EXPORT_H
#define POSTFUSE_COMPILER_EXPORT_H

#include "Core/Plan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse {

/// The plan of a lowered function, which shares no memory with the IR. Throws
/// Error, listing every op that is neither a kernel nor a constant.
Plan exportPlan(mlir::func::FuncOp function);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_EXPORT_H
