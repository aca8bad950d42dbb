#ifndef POSTFUSE_RUNTIME_EXECUTION_OBSERVE_H
#define POSTFUSE_RUNTIME_EXECUTION_OBSERVE_H

#include "Runtime/Execution/Tensors.h"

namespace postfuse::runtime {

/// Adds to `observed` the elements and the strides that define symbols of
/// `plan`, from the tensors that are `constant`, or else from the others.
/// `results` may be null. Throws Error for one that cannot be read or used.
void observe(const Plan &plan, bool constant, const DLTensor *arguments,
             const DLTensor *results, Observations &observed);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_OBSERVE_H
