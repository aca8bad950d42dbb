// A kernel's loads, program and stores as the ops of a block.

#ifndef POSTFUSE_KERNEL_BODY_H
#define POSTFUSE_KERNEL_BODY_H

#include "Core/Plan/Kernel.h"

#include "mlir/IR/Builders.h"

namespace postfuse::kernel {

void createBody(mlir::OpBuilder &builder, mlir::Location location,
                const Kernel &kernel);

/// Fills in `kernel`, whose loops are already set. Throws Error for an op that
/// stands for no primitive.
void readBody(mlir::Block &body, Kernel &kernel);

} // namespace postfuse::kernel

#endif // POSTFUSE_KERNEL_BODY_H
