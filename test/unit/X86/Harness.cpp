#include "X86/Harness.h"

#include <utility>

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/Evaluate.h"
#include "Core/Support/AlignedMemory.h"
#include "X86/Interpreter.h"

#include <cmath>
#include <cstring>

#include <thread>

namespace postfuse::cpu::test {
namespace {

class Threads final : public Workers {
public:
  explicit Threads(int count) : threadCount(count) {}
  int count() const override { return threadCount; }
  void run(int workers, Job job, const void *context) override {
    std::vector<std::jthread> threads;
    threads.reserve(workers);
    for (int worker = 0; worker < workers; ++worker)
      threads.emplace_back(job, context, worker);
  }

private:
  int threadCount;
};

uint64_t wildBits(Random &random, ElementType type) {
  const uint64_t top = uint64_t{1} << (bitWidth(type) - 1);
  switch (draw(random, 0, 3)) {
  case 0:
    return pick<uint64_t>(random, {0, 1, top, top - 1, ~uint64_t{0}, 0x7F800000,
                                   0xFF800000, 0x3F000000, 0x40200000});
  case 1:
    return type == ElementType::F32 ? floatToBits(draw(random, -999, 999) / 8.0)
                                    : draw(random, -40, 40);
  default:
    return random();
  }
}

uint64_t smallBits(int64_t number, ElementType type) {
  if (!isFloat(type))
    return isSignedInteger(type) ? number : std::abs(number);
  ProgramBuilder builder;
  return *builder.constantBits(encodeFloat(builder.f32(number), type));
}

testing::AssertionResult compare(const std::byte *found, const Bytes &expected,
                                 ElementType type) {
  if (std::ranges::equal(std::span(found, expected.size()), expected))
    return testing::AssertionSuccess();
  for (size_t i = 0; i < expected.size() * 8 / bitWidth(type); ++i) {
    const uint64_t a = readElement(found, type, i);
    const uint64_t b = readElement(expected.data(), type, i);
    const bool bothNaN = type == ElementType::F32 &&
                         std::isnan(bitsToFloat(a)) &&
                         std::isnan(bitsToFloat(b));
    if (a != b && !bothNaN)
      return testing::AssertionFailure()
             << nameOf(type) << " element " << i << " is "
             << (std::ostringstream() << std::hex << a << ", expected " << b)
                    .str();
  }
  return testing::AssertionSuccess();
}

} // namespace

int64_t draw(Random &random, int64_t low, int64_t high) {
  return low + random() % (high - low + 1);
}

std::vector<Target> availableTargets() {
  std::vector<Target> targets;
  for (const std::string_view level :
       {"avx2", "avx2-vnni", "avx512", "avx512-vnni", "avx512-bf16"})
    if (const Target target = hostTarget(level); target.level == level)
      targets.push_back(target);
  return targets;
}

KernelCase::KernelCase(std::vector<int64_t> loops, uint64_t seed)
    : random(seed), extents(std::move(loops)) {
  kernel.loops.assign(extents.begin(), extents.end());
}

IndexMap KernelCase::loop(unsigned axis) const {
  return IndexMap::loop(axis, extents[axis]);
}

IndexMap KernelCase::dense(const std::vector<unsigned> &axes) const {
  IndexMap map;
  for (const unsigned axis : axes)
    map = map * extents[axis] + loop(axis);
  return map;
}

Access KernelCase::buffer(ElementType type, const IndexMap &map,
                          Contents contents) {
  Index index(extents.size()), used = extents;
  for (size_t axis = 0; axis < used.size(); ++axis)
    if (!map.uses(axis))
      used[axis] = 1;
  int64_t count = 0;
  forEachIndex(used, 0, used.size(), index, [&] {
    count = std::max(count, map.at(index).value_or(-1) + 1);
  });

  std::array<uint64_t, 7> small;
  for (int i = 0; i < 7; ++i)
    small[i] = smallBits(i - 3, type);
  Bytes &bytes = buffers.emplace_back(byteSize(type, count));
  const int64_t centre = isSignedInteger(type) ? 0 : 64;
  const auto next = [&]() -> uint64_t {
    if (contents == Contents::Wild)
      return wildBits(random, type);
    if (contents == Contents::Small)
      return small[random() % small.size()];
    return centre + std::clamp<int64_t>(draw(random, -200, 200), -64, 64);
  };
  for (int64_t i = 0; i < count; ++i)
    writeElement(bytes.data(), type, i, next());
  if (contents == Contents::AlmostNarrow)
    writeElement(bytes.data(), type, count - 1, centre + 127);
  types.push_back(type);
  return {unsigned(buffers.size() - 1), type, map};
}

Scalar KernelCase::load(ElementType type, const IndexMap &map,
                        Contents contents) {
  kernel.loads.push_back(buffer(type, map, contents));
  return builder.input(Primitive::Load, carrierOf(type),
                       kernel.loads.size() - 1);
}

Scalar KernelCase::gather(ElementType type, const IndexMap &map, int64_t stride,
                          int64_t extent, Scalar index) {
  const Access last = buffer(
      type, map + stride * std::max<int64_t>(extent - 1, 0), Contents::Wild);
  kernel.loads.push_back({last.buffer, type, map, {{stride, extent}}});
  return builder.append({Primitive::Gather,
                         carrierOf(type),
                         {index.id},
                         kernel.loads.size() - 1});
}

Scalar KernelCase::offset(ElementType type, const IndexMap &map) {
  kernel.loads.push_back({Access::noBuffer, type, map});
  return builder.input(Primitive::Load, carrierOf(type),
                       kernel.loads.size() - 1);
}

void KernelCase::store(ElementType type, const IndexMap &map, Scalar value) {
  kernel.stores.push_back({buffer(type, map, Contents::Wild), value.id});
}

testing::AssertionResult KernelCase::agrees(const Target &target, int workers,
                                            bool prepack) {
  Kernel finished = kernel;
  std::vector<ValueId> results;
  results.reserve(finished.stores.size());
  for (const Store &output : finished.stores)
    results.push_back(output.value);
  finished.program = builder.extract(results);
  for (size_t i = 0; i < results.size(); ++i)
    finished.stores[i].value = results[i];
  if (expected.empty())
    interpret(finished, expected = buffers);

  Threads threads(workers);
  // Small products then take the path of large ones.
  Target eager = target;
  eager.resultsWorthAnInstruction = 0;
  Jit jit(eager, workers);
  for (const auto side : {GuardPages::Side::End, GuardPages::Side::Start}) {
    const GuardPages guard(side);
    std::vector<AlignedMemory> copies;
    std::vector<std::byte *> addresses;
    for (const Bytes &bytes : buffers) {
      addresses.push_back(copies.emplace_back(bytes.size()).data());
      std::ranges::copy(bytes, addresses.back());
    }
    PackedWeights packed = prepack
                               ? jit.pack(finished, addresses.data(), threads)
                               : PackedWeights();
    packed.layout.isInMainMemory =
        std::cmp_greater(packed.panels.size(), target.level3Bytes);
    const std::unique_ptr<Launch> launch =
        jit.compile(finished, prepack ? &packed.layout : nullptr);
    const AlignedMemory scratch(launch->scratchBytes() * launch->workers());
    launch->run(
        {addresses.data(), scratch.data(), &threads, packed.panels.data()});
    for (size_t i = 0; i < buffers.size(); ++i)
      if (auto same = compare(addresses[i], expected[i], types[i]); !same)
        return same << " in buffer " << i << " on " << target.level;
  }
  return testing::AssertionSuccess();
}

} // namespace postfuse::cpu::test
