#ifndef POSTFUSE_RUNTIME_CPU_SPEEDLIMITS_H
#define POSTFUSE_RUNTIME_CPU_SPEEDLIMITS_H

#include "Runtime/Cpu/Schedule/Target.h"
#include "Runtime/Execution/Profile.h"

namespace postfuse::cpu {

/// `threads` threads of this processor, whose limits are measured on request.
runtime::Hardware describeHardware(const Target &target, int threads);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SPEEDLIMITS_H
