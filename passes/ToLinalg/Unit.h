// A unit is a chain, or a graph op outside one.

#ifndef POSTFUSE_TOLINALG_UNIT_H
#define POSTFUSE_TOLINALG_UNIT_H

#include "ToLinalg/Signatures.h"
#include "ToLinalg/Storage.h"

namespace postfuse::structured {

/// Tells `storage` about the tensor that `entry` makes from its parts.
void enterParts(mlir::UnrealizedConversionCastOp entry, Storage &storage);

/// Creates upstream's ops for `unit`, in front of it. Afterwards only graph ops
/// and dead exits use its results, which are in `storage`.
void lowerUnit(mlir::Operation *unit, Storage &storage,
               const Boundaries &boundaries);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_UNIT_H
