// The launch of each kind of kernel. Its loops that are not reduced have at
// least one index, and its cleared bytes are somebody else's to clear.

#ifndef POSTFUSE_RUNTIME_CPU_LAUNCH_LAUNCHES_H
#define POSTFUSE_RUNTIME_CPU_LAUNCH_LAUNCHES_H

#include "Runtime/Cpu/Launch/Launch.h"
#include "Runtime/Cpu/Launch/PackedWeights.h"
#include "Runtime/Cpu/Schedule/TileSchedule.h"

namespace postfuse::cpu {

std::unique_ptr<Launch> compileMap(CodeCache &cache, const Kernel &kernel,
                                   int workers);

std::unique_ptr<Launch> compileReduce(CodeCache &cache, const Kernel &kernel,
                                      const TileSchedule &schedule);

std::unique_ptr<Launch> compileContraction(CodeCache &cache,
                                           const Kernel &kernel, int workers,
                                           const PanelLayout *panels);

// These have no empty loop.
std::unique_ptr<Launch> compileScan(const Kernel &kernel, int workers);
std::unique_ptr<Launch> compileScatter(const Kernel &kernel, int workers);
std::unique_ptr<Launch> compileSort(const Kernel &kernel, int workers);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_LAUNCH_LAUNCHES_H
