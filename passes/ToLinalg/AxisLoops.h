#ifndef POSTFUSE_TOLINALG_AXISLOOPS_H
#define POSTFUSE_TOLINALG_AXISLOOPS_H

#include "Graph/Ops.h"
#include "ToLinalg/Storage.h"

namespace postfuse::structured {

/// The result of a scan, a scatter or an argsort that is decomposed, from `scf`
/// loops: linalg has no op whose iterations depend on each other. `storage` has
/// the operands in row-major order.
mlir::Value createAxisLoops(Builder &builder, Storage &storage,
                            graph::AxisOpInterface op);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_AXISLOOPS_H
