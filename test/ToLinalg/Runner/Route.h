#ifndef POSTFUSE_TOLINALG_RUNNER_ROUTE_H
#define POSTFUSE_TOLINALG_RUNNER_ROUTE_H

#include "Compiler/Compiler.h"
#include "Core/Array.h"

#include <span>

namespace postfuse::testing {

/// Runs a copy of `imported` through `--postfuse-to-linalg`, upstream's passes
/// and LLVM. It is rewritten and fused first, if there are options for that.
/// Arrays hold logical values, as for the reference interpreter. Throws Error,
/// also for a result with dirty padding.
std::vector<Array> runThroughLinalg(const ImportedFunction &imported,
                                    const std::optional<CompileOptions> &fusion,
                                    std::span<const Array> arguments);

} // namespace postfuse::testing

#endif // POSTFUSE_TOLINALG_RUNNER_ROUTE_H
