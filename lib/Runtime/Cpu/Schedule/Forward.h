// Whether a tap of a window is padding depends on two loops, which no guard can
// say. So a plan copies a tensor that is in memory already into a padded one.
// Once the extents are known, the loop over the windows can be cut so that in
// each part only the tap decides, and the parts read the tensor where it lies:
//
//   for i < 10: p[i] = 1 <= i < 9 ? x[i - 1] : 0
//   for i < 8:  y[i] = sum over k < 3 of p[i + k]
//     =>  y[0] = 0 + x[0] + x[1];  for i < 6: y[1 + i] = ...;  y[7] = ...

#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_FORWARD_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_FORWARD_H

#include "Core/Plan/Kernel.h"
#include "Runtime/Cpu/Schedule/Target.h"

namespace postfuse::cpu {

/// Maps that store what `reduce` does after `copy`, with the same bits, and
/// without the buffer that `copy` writes. There are none if that cannot be
/// done, or would not pay. All sizes are constant.
std::vector<Kernel> forwardCopy(const Kernel &copy, const Kernel &reduce,
                                const Target &target);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_FORWARD_H
