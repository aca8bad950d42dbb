// A *plain* type is one that upstream's lowerings take: it has neither a layout
// of ours nor an unsigned integer.

#ifndef POSTFUSE_TOLINALG_TYPES_H
#define POSTFUSE_TOLINALG_TYPES_H

#include "mlir/IR/Operation.h"

namespace postfuse::structured {

mlir::Type toPlain(mlir::Type type);

/// Makes the types in `root` plain, and removes the casts that this leaves
/// idle. An op that may tell signs apart keeps its unsigned types.
void makeTypesPlain(mlir::Operation *root);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_TYPES_H
