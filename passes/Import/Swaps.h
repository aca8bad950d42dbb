#ifndef POSTFUSE_IMPORT_SWAPS_H
#define POSTFUSE_IMPORT_SWAPS_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace postfuse {

/// Asserts that the tensors which trade places in an outermost `scf.for` of
/// `function` start with equal extents. A module can then run the loop, which
/// otherwise only a host could.
void assertSwappedExtents(mlir::FunctionOpInterface function);

} // namespace postfuse

#endif // POSTFUSE_IMPORT_SWAPS_H
