#ifndef POSTFUSE_TEST_X86_HARNESS_H
#define POSTFUSE_TEST_X86_HARNESS_H

#include "Core/Scalar/ProgramBuilder.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Jit.h"

#include <gtest/gtest.h>
#include <random>

namespace postfuse::cpu::test {

using Random = std::mt19937_64;

/// A number from `low` to `high`.
int64_t draw(Random &random, int64_t low, int64_t high);

template <typename T> T pick(Random &random, std::initializer_list<T> choices) {
  return choices.begin()[draw(random, 0, choices.size() - 1)];
}

/// Each instruction set that this processor has.
std::vector<Target> availableTargets();

/// What a buffer holds at the start.
enum class Contents : uint8_t {
  /// Any bits, and often extreme values.
  Wild,
  /// Small whole numbers, whose sums are exact in any order.
  Small,
  /// Integers of 7 bits, often the least or the greatest.
  Narrow,
  /// The same, but for one element that is too large.
  AlmostNarrow,
};

/// A kernel with its buffers, which it runs both through the JIT and one index
/// at a time.
class KernelCase {
public:
  KernelCase(std::vector<int64_t> loops, uint64_t seed);

  IndexMap loop(unsigned axis) const;
  /// A dense map that takes `axes` from the outermost to the innermost.
  IndexMap dense(const std::vector<unsigned> &axes) const;

  /// An access to a new buffer that is just large enough for `map`.
  Access buffer(ElementType type, const IndexMap &map, Contents contents);
  Scalar load(ElementType type, const IndexMap &map,
              Contents contents = Contents::Wild);
  /// The same, at `stride` times an `index` that is clamped to `extent`. The
  /// stride is positive.
  Scalar gather(ElementType type, const IndexMap &map, int64_t stride,
                int64_t extent, Scalar index);
  Scalar offset(ElementType type, const IndexMap &map);
  void store(ElementType type, const IndexMap &map, Scalar value);

  /// Whether the two ways leave the same bytes, NaN payloads aside, with the
  /// buffers against a guard page on either side. The case is complete by then.
  testing::AssertionResult agrees(const Target &target, int workers = 1,
                                  bool prepack = false);

  Kernel kernel;
  ProgramBuilder builder;
  Random random;

private:
  std::vector<int64_t> extents;
  std::vector<std::vector<std::byte>> buffers, expected;
  std::vector<ElementType> types;
};

} // namespace postfuse::cpu::test

#endif // POSTFUSE_TEST_X86_HARNESS_H
