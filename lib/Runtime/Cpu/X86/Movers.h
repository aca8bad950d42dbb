// The movers that makeMover() chooses from. It takes the first that applies.

#ifndef POSTFUSE_RUNTIME_CPU_X86_MOVERS_H
#define POSTFUSE_RUNTIME_CPU_X86_MOVERS_H

#include "Runtime/Cpu/Schedule/Arithmetic.h"
#include "Runtime/Cpu/X86/Features.h"

namespace postfuse::cpu {

/// Transposes squares in registers, if one side is contiguous along the rows
/// and the other along the columns.
std::unique_ptr<Mover> makeTransposer(const Route &route, const Target &target);
/// The next, on a few rows at a time, if one side interleaves those.
std::unique_ptr<Mover> makeRowGrouper(CodeCache &cache, const Route &route);
/// Shuffles bytes in registers, if the columns have a short, repeating pattern.
std::unique_ptr<Mover> makePermuter(CodeCache &cache, const Route &route);
/// Copies run by run. Always applies.
std::unique_ptr<Mover> makeCopier(const Route &route);

/// Copies whole cache lines past the caches, and the ends as usual.
void streamBytes(std::byte *to, const std::byte *from, int64_t bytes);

/// Serves a route that `writesOffsets`.
std::unique_ptr<Mover> makeOffsetWriter(const Route &route);

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_X86_MOVERS_H
