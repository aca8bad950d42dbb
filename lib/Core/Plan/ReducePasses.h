// A reduce kernel runs in passes over its reduced loops. A pass does all that
// the reductions finished so far allow. Softmax takes three passes; weights
// with their compensation take one.

#ifndef POSTFUSE_CORE_PLAN_REDUCEPASSES_H
#define POSTFUSE_CORE_PLAN_REDUCEPASSES_H

#include "Core/Plan/Kernel.h"

namespace postfuse {

/// For each value, the first pass that can use it. So a reduction is computed
/// in the pass before its own.
std::vector<int> findPasses(const Program &program);

/// Whether `access` looks at a reduced loop of `kernel`.
bool usesReducedLoops(const Kernel &kernel, const Access &access);

/// For each value, whether it can differ along the reduced loops.
std::vector<bool> findVaryingValues(const Kernel &kernel);

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_REDUCEPASSES_H
