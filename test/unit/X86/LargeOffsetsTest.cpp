#include "Core/AlignedMemory.h"
#include "X86/Harness.h"

#include <sys/mman.h>

namespace postfuse::x86::test {
namespace {

class ThisThread final : public Workers {
  int count() const override { return 1; }
  void run(int, Job job, const void *context) override { job(context, 0); }
};

/// Each operand has rows so far apart that the last one starts past 2^32. Only
/// the pages that are touched take memory.
TEST(LargeOffsets, InEveryOperandOfAProduct) {
  constexpr int64_t extent = 4, stride = (int64_t{1} << 31) - 8;
  constexpr size_t bytes = extent * stride;
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  auto *source = static_cast<uint8_t *>(memory);
  uint8_t *weights = source + extent, *result = weights + extent;
  for (int64_t row = 0; row < extent; ++row)
    for (int64_t k = 0; k < extent; ++k) {
      source[row * stride + k] = row + 1;
      weights[row * stride + k] = row + k;
    }

  const auto access = [&](unsigned buffer, unsigned outer, unsigned inner) {
    return Access{buffer, ElementType::U8,
                  IndexMap::loop(outer, extent) * stride +
                      IndexMap::loop(inner, extent)};
  };
  const Kernel kernel{
      .loops = {extent, extent, extent},
      .reducedAxes = 1,
      .contraction = {{ScalarType::I32, access(0, 0, 2), access(1, 1, 2)}},
      .program = {{Primitive::Accumulator, ScalarType::I32}},
      .stores = {{access(2, 1, 0), 0}}};
  const std::array buffers = {reinterpret_cast<std::byte *>(source),
                              reinterpret_cast<std::byte *>(weights),
                              reinterpret_cast<std::byte *>(result)};
  ThisThread thread;
  const auto launch = Jit(Target::host(), 1).compile(kernel);
  const AlignedMemory scratch(launch->scratchBytes());
  launch->run({buffers.data(), scratch.data(), &thread});

  for (int64_t row = 0; row < extent; ++row)
    for (int64_t column = 0; column < extent; ++column)
      EXPECT_EQ(result[column * stride + row], (row + 1) * (4 * column + 6));
  munmap(memory, bytes);
}

} // namespace
} // namespace postfuse::x86::test
