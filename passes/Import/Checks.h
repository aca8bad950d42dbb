// Upstream leaves a read out of bounds undefined, and a gather would clamp its
// index. Here it fails the call, as does a `cf.assert` in the body of an op.

#ifndef POSTFUSE_IMPORT_CHECKS_H
#define POSTFUSE_IMPORT_CHECKS_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// `index`, checked to lie on `axis` of `data`, which the op `reader` reads.
mlir::Value checkIndex(GraphBuilder &builder, llvm::StringRef reader,
                       mlir::Value data, int64_t axis, mlir::Value index);

/// `offset` as a tensor, checked to put `size` elements, `step` apart, within
/// an `axis` of `extent` elements that an insertion writes.
mlir::Value checkOffset(GraphBuilder &builder, int64_t axis, Extent extent,
                        Extent offset, Extent step, Extent size);

/// `input`, broadcast against `condition` and checked by it.
mlir::Value checkAssertion(GraphBuilder &builder, mlir::Value input,
                           mlir::Value condition, llvm::StringRef message);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_CHECKS_H
