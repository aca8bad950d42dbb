// The bytes of a `quantize_weights` that appends its compensations.

#ifndef POSTFUSE_TOLINALG_APPENDED_H
#define POSTFUSE_TOLINALG_APPENDED_H

#include "Graph/Ops.h"
#include "ToLinalg/Storage.h"

namespace postfuse::structured {

/// The result of `op`, whose sums are already in `storage`.
mlir::Value createAppended(Builder &builder, Storage &storage,
                           graph::QuantizeWeightsOp op);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_APPENDED_H
