#ifndef POSTFUSE_EXPAND_ATTENTION_H
#define POSTFUSE_EXPAND_ATTENTION_H

#include "Graph/Ops.h"

namespace postfuse {

/// Whether `exp` is that of a softmax whose result only weighs the terms of
/// inner products. Its argument is then at most 0, and a result that is too
/// small for a normal float vanishes beside the greatest, which is 1.
bool isAttentionWeight(graph::EltwiseOp exp);

} // namespace postfuse

#endif // POSTFUSE_EXPAND_ATTENTION_H
