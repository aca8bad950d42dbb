#ifndef POSTFUSE_RUNTIME_CPUBACKEND_H
#define POSTFUSE_RUNTIME_CPUBACKEND_H

#include "Core/Backend.h"
#include "Core/Workers.h"
#include "X86/Target.h"

namespace postfuse::runtime {

/// Runs plans in this process, on machine code that it generates for `target`.
std::unique_ptr<Backend> createCpuBackend(const x86::Target &target,
                                          std::shared_ptr<Workers> workers);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_CPUBACKEND_H
