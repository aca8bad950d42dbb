#ifndef POSTFUSE_RUNTIME_CPU_THREADS_H
#define POSTFUSE_RUNTIME_CPU_THREADS_H

#include "Runtime/Cpu/Launch/Workers.h"
#include "postfuse/postfuse.h"

#include <memory>

namespace postfuse::runtime {

/// The most threads that one call may be given.
inline constexpr int threadLimit = 1024;

/// The cores that this process may use, by its affinity and its CPU quota.
int availableCores();

/// The library's own pool of `threads` threads, the caller's included. They
/// start with the first parallel job, and all who ask for that count share
/// them. While they are busy, another job runs on the thread that brought it.
std::shared_ptr<Workers> sharedPool(int threads);

/// Workers that run on the host's pool.
std::shared_ptr<Workers> hostPool(int threads, PostfuseParallelFor parallelFor,
                                  void *pool);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_CPU_THREADS_H
