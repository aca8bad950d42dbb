#ifndef POSTFUSE_COMPILER_HOST_PREPARE_H
#define POSTFUSE_COMPILER_HOST_PREPARE_H

#include "mlir/Pass/Pass.h"

namespace postfuse::host {

/// Does for bufferization what upstream has no pass for: spells out softmax,
/// packing and unpacking, and leaves its buffers to a program that frees them.
std::unique_ptr<mlir::Pass> createPreparePass();

} // namespace postfuse::host

#endif // POSTFUSE_COMPILER_HOST_PREPARE_H
