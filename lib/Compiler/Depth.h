// The limit on nesting for IR that was read from bytecode, and so had no text
// to check.

#ifndef POSTFUSE_COMPILER_DEPTH_H
#define POSTFUSE_COMPILER_DEPTH_H

#include "mlir/IR/Operation.h"

namespace postfuse {

/// Whether regions, attributes, types or locations in `root` nest deeper than
/// maxNesting. `root` need not be verified.
bool isTooDeep(mlir::Operation *root);

/// Erases the ops in `root` from the inside out, as its destructor would do by
/// recursion.
void dismantle(mlir::Operation *root);

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DEPTH_H
