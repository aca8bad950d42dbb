// A reduction of a few terms, such as a pooling or a depthwise convolution,
// becomes a map with a load for each term. Its partial results then stay in
// registers, and a tile spans many results.
//
//   y[i] = relu(sum over k < 3 of x[i + k] * w[k])
//     =>  y[i] = relu(0 + x[i] * w[0] + x[i + 1] * w[1] + x[i + 2] * w[2])

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_UNROLL_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_UNROLL_H

#include "Runtime/Cpu/Schedule/TileSchedule.h"

namespace postfuse::cpu {

/// Whether a reduce kernel runs better as unrollReduction() makes it.
bool isWorthUnrolling(const Kernel &kernel, const TileSchedule &schedule);

/// The map that combines the terms one after the other, in the order of
/// `reduced`. That is the order of `schedule` too, so the bits are the same.
Kernel unrollReduction(const Kernel &kernel, const Loop &reduced);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_UNROLL_H
