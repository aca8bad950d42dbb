#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_LOOP_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_LOOP_H

#include "Core/Plan/Kernel.h"
#include "Runtime/Cpu/Schedule/Term.h"

namespace postfuse::cpu {

/// A loop, and what it adds to the offset of each of a list of accesses.
struct Loop {
  int64_t extent = 1;
  std::vector<Term> terms;

  /// A loop that runs once.
  explicit Loop(size_t accesses) : terms(accesses) {}
  /// Loop `axis` of `kernel`.
  Loop(const Kernel &kernel, unsigned axis, std::span<const Access> accesses);

  bool isLinear() const;
};

/// One loop that does the work of two.
Loop nest(const Loop &outer, const Loop &inner);

/// The loops `[first, last)` of `kernel`, split wherever that turns digits
/// into strides, without those that run once and do nothing.
std::vector<Loop> refinedLoops(const Kernel &kernel, unsigned first,
                               unsigned last, std::span<const Access> accesses);

/// A kernel's loads, and then its stores.
std::vector<Access> loadsAndStores(const Kernel &kernel);

/// Every kernel runs as these three loops, the inner two in tiles.
struct Grid {
  Loop outer, rows, columns;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_LOOP_H
