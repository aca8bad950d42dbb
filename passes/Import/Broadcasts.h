// The lowering of TOSA to linalg asks at run time whether a dynamic axis has
// the extent 1, and then broadcasts it in a branch of an `scf.if`.

#ifndef POSTFUSE_IMPORT_BROADCASTS_H
#define POSTFUSE_IMPORT_BROADCASTS_H

#include "Import/Extents.h"

namespace postfuse::importer {

/// If `terminator` ends an `scf.if` whose branches have been translated, gives
/// the users of each result that is such a broadcast, but to the extent that
/// the tensor has already, that tensor.
void bypassIdleBroadcasts(Extents &extents, mlir::Operation *terminator);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_BROADCASTS_H
