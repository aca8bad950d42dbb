#ifndef POSTFUSE_COMPILER_DRIVER_TORCHSCAN_H
#define POSTFUSE_COMPILER_DRIVER_TORCHSCAN_H

#include "mlir/IR/DialectRegistry.h"

namespace postfuse {

/// Lets `tm_tensor.scan` be read. torch-mlir leaves it among its linalg ops for
/// a cumulative sum, and upstream MLIR does not have its dialect.
void registerTorchScan(mlir::DialectRegistry &registry);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_TORCHSCAN_H
