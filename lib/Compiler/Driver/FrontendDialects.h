#ifndef POSTFUSE_COMPILER_DRIVER_FRONTENDDIALECTS_H
#define POSTFUSE_COMPILER_DRIVER_FRONTENDDIALECTS_H

#include "mlir/IR/DialectRegistry.h"

namespace postfuse {

/// Lets the few ops be read that torch-mlir and IREE leave among their linalg
/// ops, in dialects that upstream MLIR does not have: scans, scatters and
/// IREE's functions.
void registerFrontendDialects(mlir::DialectRegistry &registry);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_FRONTENDDIALECTS_H
