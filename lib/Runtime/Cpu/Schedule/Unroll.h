// A reduction of a few terms, such as a pooling or a depthwise convolution,
// becomes a map with a load for each term. Its partial results then stay in
// registers, and a tile spans many results.
//
//   y[i] = relu(sum over k < 3 of x[i + k] * w[k])
//     =>  y[i] = relu(0 + x[i] * w[0] + x[i + 1] * w[1] + x[i + 2] * w[2])
//
// Where neighbouring results load the same elements, one index of the map
// computes several of them, so that each is loaded once: unroll and jam.

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_UNROLL_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_UNROLL_H

#include "Core/Scalar/ProgramBuilder.h"
#include "Runtime/Cpu/Schedule/TileSchedule.h"

namespace postfuse::cpu {

/// Whether a reduce kernel runs better as unrollReduction() makes it.
bool isWorthUnrolling(const Kernel &kernel, const TileSchedule &schedule);

/// Maps that combine the terms one after the other, in the order of `reduced`.
/// That is the order of `schedule` too, so the bits are the same.
std::vector<Kernel> unrollReduction(const Kernel &kernel, const Loop &reduced,
                                    const Target &target);

/// `total` with one more `term` of `reduction`. A product is added in one step.
Scalar addTerm(const Instruction &reduction, Scalar total, Scalar term);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_UNROLL_H
