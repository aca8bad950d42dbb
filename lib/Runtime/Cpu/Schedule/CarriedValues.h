#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_CARRIEDVALUES_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_CARRIEDVALUES_H

#include "Core/Plan/Kernel.h"

namespace postfuse::cpu {

/// The values of a reduce kernel that cost more to compute again in a later
/// pass than to store and load, such as the exponentials of a softmax. They are
/// in increasing order.
std::vector<ValueId> findCarriedValues(const Kernel &kernel);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_CARRIEDVALUES_H
