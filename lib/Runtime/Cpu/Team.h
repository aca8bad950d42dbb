#ifndef POSTFUSE_RUNTIME_CPU_TEAM_H
#define POSTFUSE_RUNTIME_CPU_TEAM_H

#include "Runtime/Cpu/Launch/Workers.h"

#include <cstddef>
#include <functional>
#include <memory>

namespace postfuse::runtime {

/// Workers with threads of their own, which sleep when there has been no job
/// for a while. One thread at a time may use them, and is itself the first
/// member. If the system refuses a thread, they make do without it.
std::unique_ptr<Workers> startTeam(int members);

/// The memory that a team of `members` needs for itself: whole cache lines.
size_t teamBytes(int members);

/// Calls `lead` once, with workers that all run within one job of `pool`. They
/// are `members` of its threads, which stay awake from one of `lead`'s jobs to
/// the next, so each of those costs a few cache misses and no system call.
///
/// The first thread to arrive leads, and does the share of any that has not
/// come. So no thread waits for one that the pool has not started.
void runTeam(Workers &pool, int members, std::byte *memory,
             const std::function<void(Workers &)> &lead);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_CPU_TEAM_H
