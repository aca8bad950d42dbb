// Checks that make it safe to run a plan that came from a file. Each throws
// Error with what was found and what was expected.

#ifndef POSTFUSE_CORE_PLAN_VALIDATE_H
#define POSTFUSE_CORE_PLAN_VALIDATE_H

#include "Core/Plan/Plan.h"

namespace postfuse {

/// Checks all that does not depend on the values of the symbols: numbers of
/// buffers, symbols and loops, layouts, the sizes of literals, which buffers a
/// step may read and write, and the order and types of a program's operands.
void validate(const Plan &plan);

/// The part of that which concerns one kernel, in a plan with the given counts.
void validateStructure(const Kernel &kernel, size_t bufferCount,
                       size_t symbolCount);

/// The part that concerns the order of the steps: how groups nest, and which
/// buffers may be read and written where. All numbers in `plan` are in range.
void validateFlow(const Plan &plan);

/// Checks that a resolved kernel of a valid plan stays inside its buffers
/// wherever its guards hold. `bufferBytes` has the size of each buffer.
void validate(const Kernel &resolved, std::span<const int64_t> bufferBytes);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_VALIDATE_H
