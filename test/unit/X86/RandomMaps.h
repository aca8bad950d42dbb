#ifndef POSTFUSE_TEST_X86_RANDOMMAPS_H
#define POSTFUSE_TEST_X86_RANDOMMAPS_H

#include "X86/Harness.h"

namespace postfuse::cpu::test {

/// Extents on each side of the edges of vectors and tiles, whose product is at
/// most `limit`.
std::vector<int64_t> randomExtents(Random &random, size_t rank, int64_t limit);

/// A map over `axes` that sends no two indices to one offset: in any order,
/// and perhaps shuffled, reversed, strided, cropped or in blocks.
IndexMap randomMap(KernelCase &test, std::vector<unsigned> axes);

/// The axes below `rank`, each left out now and then if `broadcast`.
std::vector<unsigned> someAxes(Random &random, unsigned rank, bool broadcast);

/// `target` with caches so small that small kernels need all their blocking.
Target withSmallCaches(Target target);

} // namespace postfuse::cpu::test

#endif // POSTFUSE_TEST_X86_RANDOMMAPS_H
