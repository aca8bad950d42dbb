// Finds the views in a read at computed indices, which would otherwise gather
// its elements one by one.

#ifndef POSTFUSE_IMPORT_INDEXVIEWS_H
#define POSTFUSE_IMPORT_INDEXVIEWS_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// As `readAt`, for the op `reader`. An index that moves in even steps becomes
/// a slice or a window. If the last one does so but for its borders, as in a
/// padding, only those are gathered.
mlir::Value readThroughViews(GraphBuilder &builder, mlir::Value data,
                             Values indices, llvm::StringRef reader);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_INDEXVIEWS_H
