// Padding and concatenation guard a few indices at the ends of a loop, and a
// guarded operand passes through a stage. Cutting the loop where its guards
// change leaves parts that have none:
//
//   for i < 10: y[i] = 1 <= i < 9 ? x[i - 1] : 0
//     =>  y[0] = 0;  for i < 8: y[1 + i] = x[i];  y[9] = 0

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_PEEL_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_PEEL_H

#include "Core/Plan/Kernel.h"

namespace postfuse::cpu {

/// Maps that together store what `map` does, or none if it is better whole.
/// They clear nothing.
std::vector<Kernel> peelGuards(const Kernel &map);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_PEEL_H
