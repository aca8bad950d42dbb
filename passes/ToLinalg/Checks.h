// What fails a call becomes a `cf.assert`, whose message cannot hold a value.

#ifndef POSTFUSE_TOLINALG_CHECKS_H
#define POSTFUSE_TOLINALG_CHECKS_H

#include "Graph/Ops.h"
#include "ToLinalg/Storage.h"

namespace postfuse::structured {

/// Asserts all of the condition of `op`, which `storage` can compute.
void assertCondition(Builder &builder, Storage &storage, graph::CheckOp op);

/// Asserts that the part of `op` lies within the whole.
void assertOffset(Builder &builder, Storage &storage,
                  graph::OffsetOpInterface op);

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_CHECKS_H
