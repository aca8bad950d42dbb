// In TOSA, a dynamic axis broadcasts if its extent is 1 at run time. Its
// lowering to linalg asks that in an `scf.if`. In the graph dialect only a
// static 1 does.

#ifndef POSTFUSE_IMPORT_BROADCASTS_H
#define POSTFUSE_IMPORT_BROADCASTS_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// The tensors `operands` of the elementwise `op`, with each axis that may be 1
/// at run time repeated to the extent of the others. A call fails if it is
/// neither.
Values broadcastAtRunTime(GraphBuilder &builder, mlir::Operation *op,
                          Values operands);

/// If `terminator` ends an `scf.if` whose branches have been translated, gives
/// the users of each result that is such a broadcast, but to the extent that
/// the tensor has already, that tensor.
void bypassIdleBroadcasts(Extents &extents, mlir::Operation *terminator);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_BROADCASTS_H
