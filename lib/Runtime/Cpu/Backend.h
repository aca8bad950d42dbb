#ifndef POSTFUSE_RUNTIME_CPU_BACKEND_H
#define POSTFUSE_RUNTIME_CPU_BACKEND_H

#include "Runtime/Cpu/Launch/Workers.h"
#include "Runtime/Cpu/Schedule/Target.h"
#include "Runtime/Execution/Backend.h"

namespace postfuse::runtime {

/// Runs plans in this process, on machine code that it generates for `target`.
std::unique_ptr<Backend> createCpuBackend(const cpu::Target &target,
                                          std::shared_ptr<Workers> workers);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_CPU_BACKEND_H
