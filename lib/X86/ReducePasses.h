// A reduce kernel runs in passes over a block that stays in cache. A pass does
// all that the reductions finished so far allow. Softmax takes three passes;
// weights with their compensation take one.

#ifndef POSTFUSE_X86_REDUCEPASSES_H
#define POSTFUSE_X86_REDUCEPASSES_H

#include "Core/Kernel.h"

namespace postfuse::x86 {

/// For each value, the first pass that can use it.
std::vector<int> findPasses(const Program &program);

/// Whether `access` looks at a reduced loop of `kernel`.
bool usesReducedLoops(const Kernel &kernel, const Access &access);

/// The values that cost more to compute again in a later pass than to store and
/// load, such as the exponentials of a softmax. They are in increasing order.
std::vector<ValueId> findCarriedValues(const Kernel &kernel);

} // namespace postfuse::x86

#endif // POSTFUSE_X86_REDUCEPASSES_H
