#ifndef POSTFUSE_RUNTIME_EXECUTION_CONSTANTS_H
#define POSTFUSE_RUNTIME_EXECUTION_CONSTANTS_H

#include "Core/Plan/Symbols.h"

namespace postfuse::runtime {

/// The bytes of each buffer that is constant, and 0 for the others. Throws
/// Error if `symbols` do not settle one.
std::vector<int64_t> constantBytes(const Plan &plan,
                                   const BoundSymbols &symbols);

/// Throws Error unless `symbols` settle each step that runs once, and it stays
/// inside its buffers.
void validateBinding(const Plan &plan, const BoundSymbols &symbols);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_CONSTANTS_H
