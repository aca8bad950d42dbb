#ifndef POSTFUSE_SUPPORT_TOLERANCE_H
#define POSTFUSE_SUPPORT_TOLERANCE_H

#include "Compiler/Driver/Options.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace postfuse::tools {

/// How far each result of an imported function may be from the reference, as
/// findMismatch takes it. It is 0 unless a float sum, a transcendental function
/// or fast math feeds the result; docs/tools.md has the rules.
std::vector<double> findTolerances(mlir::func::FuncOp function,
                                   const CompileOptions &options);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_TOLERANCE_H
