// What the machine could do at best, as contenders that take turns with the two
// sides, on the same threads as ours.

#ifndef POSTFUSE_BENCH_SIDES_LIMITS_H
#define POSTFUSE_BENCH_SIDES_LIMITS_H

#include "Harness/Session.h"

namespace postfuse::bench {

/// The time of `operations` multiplications and additions in registers, with
/// the fastest instructions that are exact for a source of `type`.
Contender arithmeticLimit(ElementType type, double operations,
                          const Machine &machine);

/// Reads `bytes` in order, with each thread on a part of its own.
Contender reading(int64_t bytes, const Machine &machine);

/// Takes as long as the slower of two jobs.
Contender slowerOf(const Contender &one, const Contender &other);

/// Copies that read and write `bytes` in all: by `memcpy`, and with streaming
/// stores.
std::vector<Contender> copies(int64_t bytes, const Machine &machine);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_SIDES_LIMITS_H
