#ifndef POSTFUSE_COMPILER_HOST_CHECKEDCASTS_H
#define POSTFUSE_COMPILER_HOST_CHECKEDCASTS_H

#include "mlir/Pass/Pass.h"

namespace postfuse::host {

/// Bufferization casts a slice to a row-major buffer whenever the strides of
/// that are dynamic, even if the slice has gaps. This pass has each such cast
/// look at the strides, and copy the slice if they are not row-major.
std::unique_ptr<mlir::Pass> createCheckedCastsPass();

} // namespace postfuse::host

#endif // POSTFUSE_COMPILER_HOST_CHECKEDCASTS_H
