// Models that come by way of ONNX or StableHLO keep shapes in small tensors of
// integers, and work on those with tensor ops.

#ifndef POSTFUSE_IMPORT_SHAPETENSORS_H
#define POSTFUSE_IMPORT_SHAPETENSORS_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// The element of `tensor` at `indices` as index arithmetic, if it follows from
/// extents and constants alone; else null. An `i1` is 0 or 1. The ops that
/// compute `tensor` have been translated.
Extent findExtentIn(GraphBuilder &builder, mlir::Value tensor,
                    llvm::ArrayRef<int64_t> indices);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_SHAPETENSORS_H
