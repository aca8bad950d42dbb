#ifndef POSTFUSE_RUNTIME_EXECUTION_INPLACE_H
#define POSTFUSE_RUNTIME_EXECUTION_INPLACE_H

#include "Core/Plan/Plan.h"

#include <set>

namespace postfuse::runtime {

/// The pairs of a result and an argument, as buffer numbers, that may start at
/// one address: the only kernel that writes the result is a map or a
/// contraction, it reads each element of the argument just where it stores one,
/// and no later kernel reads the argument. `kernels` are the steps of a call,
/// in order and resolved.
std::set<std::pair<unsigned, unsigned>>
findInPlacePairs(const Plan &plan, std::span<const Kernel> kernels);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_INPLACE_H
