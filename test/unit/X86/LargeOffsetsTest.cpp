#include "Core/Support/AlignedMemory.h"
#include "X86/Harness.h"
#include "X86/Interpreter.h"

#include <bit>
#include <sys/mman.h>

namespace postfuse::cpu::test {
namespace {

class ThisThread final : public Workers {
  int count() const override { return 1; }
  void run(int, Job job, const void *context) override { job(context, 0); }
};

/// Memory in which only the pages that are touched take any.
std::shared_ptr<void> reserve(size_t bytes) {
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED)
    throw std::bad_alloc();
  return {memory, [bytes](void *start) { munmap(start, bytes); }};
}

void run(const Kernel &kernel, const Target &target,
         std::array<void *, 3> buffers) {
  ThisThread thread;
  const auto launch = Jit(target, 1).compile(kernel);
  const AlignedMemory scratch(launch->scratchBytes());
  const auto addresses = std::bit_cast<std::array<std::byte *, 3>>(buffers);
  launch->run({addresses.data(), scratch.data(), &thread});
}

/// Each operand has rows so far apart that the last one starts past 2^32.
TEST(LargeOffsets, InEveryOperandOfAProduct) {
  constexpr int64_t extent = 4, stride = (int64_t{1} << 31) - 8;
  const auto memory = reserve(extent * stride);
  auto *source = static_cast<uint8_t *>(memory.get());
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
  run(kernel, hostTarget(), {source, weights, result});

  for (int64_t row = 0; row < extent; ++row)
    for (int64_t column = 0; column < extent; ++column)
      EXPECT_EQ(result[column * stride + row], (row + 1) * (4 * column + 6));
}

/// Offsets that do not fit in 32 bits are gathered one lane at a time.
TEST(LargeOffsets, InAGather) {
  using enum ElementType;
  constexpr int64_t bytes = int64_t{5} << 30, count = 37;
  const auto memory = reserve(bytes);
  auto *table = static_cast<std::byte *>(memory.get());
  const IndexMap lane = IndexMap::loop(0, count);
  Random random(1); // NOLINT(bugprone-random-generator-seed)
  for (const ElementType type : {S4, U8, S16, S32, S64}) {
    const int64_t extent = bytes * 8 / bitWidth(type);
    std::vector<int64_t> indices = {-1, extent - 1, extent, extent / 2};
    while (indices.size() < count)
      indices.push_back(draw(random, 0, extent - 1));
    const auto clamped = [&](int64_t i) {
      return std::clamp<int64_t>(indices[i], 0, extent - 1);
    };
    for (int64_t i = 0; i < count; ++i)
      writeElement(table, type, clamped(i), random());

    const Kernel kernel{
        .loops = {count},
        .loads = {{0, S64, lane}, {1, type, {}, {{1, extent}}}},
        .program = {{Primitive::Load, ScalarType::I64},
                    {Primitive::Gather, carrierOf(type), {0}, 1}},
        .stores = {{{2, type, lane}, 1}}};
    for (const Target &target : availableTargets()) {
      Bytes result(byteSize(type, count));
      run(kernel, target, {indices.data(), table, result.data()});
      for (int64_t i = 0; i < count; ++i)
        EXPECT_EQ(readElement(result.data(), type, i),
                  readElement(table, type, clamped(i)))
            << nameOf(type) << " at " << indices[i];
    }
  }
}

} // namespace
} // namespace postfuse::cpu::test
