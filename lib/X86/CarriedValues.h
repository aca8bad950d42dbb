#ifndef POSTFUSE_X86_CARRIEDVALUES_H
#define POSTFUSE_X86_CARRIEDVALUES_H

#include "Core/Kernel.h"

namespace postfuse::x86 {

/// The values of a reduce kernel that cost more to compute again in a later
/// pass than to store and load, such as the exponentials of a softmax. They are
/// in increasing order.
std::vector<ValueId> findCarriedValues(const Kernel &kernel);

} // namespace postfuse::x86

#endif // POSTFUSE_X86_CARRIEDVALUES_H
