#include "Core/Scalar/ScalarOps.h"
#include "Runtime/Cpu/Schedule/TileSchedule.h"
#include "X86/RandomMaps.h"

#include <xmmintrin.h>

namespace postfuse::cpu::test {
namespace {

using enum ElementType;

KernelCase randomLoops(uint64_t seed) {
  Random random(seed);
  return {randomExtents(random, draw(random, 0, 4), seed % 16 ? 6000 : 90000),
          seed};
}

void expectAgreement(KernelCase &test, uint64_t seed) {
  for (const Target &target : availableTargets())
    ASSERT_TRUE(test.agrees(seed % 2 ? target : withSmallCaches(target), 3))
        << "seed " << seed;
}

TEST(Map, MovesBetweenAnyTwoLayouts) {
  for (uint64_t seed = 0; seed < 600; ++seed) {
    KernelCase test = randomLoops(seed);
    const unsigned rank = test.kernel.loops.size();
    const ElementType type =
        pick(test.random, {U4, U8, U8, U16, S32, S32, S64});
    const Scalar value = test.load(
        type, randomMap(test, someAxes(test.random, rank, seed % 5 == 0)));
    test.store(type, randomMap(test, someAxes(test.random, rank, false)),
               value);
    expectAgreement(test, seed);
  }
}

TEST(Map, ComputesOnAnyLayoutsAndBroadcasts) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    KernelCase test = randomLoops(seed);
    const unsigned rank = test.kernel.loops.size();
    Scalar value = test.builder.i32(1);
    for (int64_t loads = draw(test.random, 0, 3); loads > 0; --loads)
      value =
          value * 3 +
          test.load(pick(test.random, {S4, S8, U8, S16, S32}),
                    randomMap(test, someAxes(test.random, rank, loads > 1)));
    for (int64_t stores = draw(test.random, 1, 2); stores > 0; --stores)
      test.store(pick(test.random, {S4, S8, U16, S32}),
                 randomMap(test, someAxes(test.random, rank, false)),
                 value + stores);
    expectAgreement(test, seed);
  }
}

TEST(Map, GathersInsideTheBufferAtAnyIndex) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    KernelCase test = randomLoops(seed);
    const unsigned rank = test.kernel.loops.size();
    const auto mapOver = [&](bool broadcast) {
      return randomMap(test, someAxes(test.random, rank, broadcast));
    };
    const ElementType type =
        pick(test.random, {S4, U4, S8, U8, S16, U16, S32, S64});
    const Scalar index =
        test.load(pick(test.random, {S4, S32, S64}), mapOver(true),
                  seed % 3 ? Contents::Wild : Contents::Small);
    const IndexMap map = seed % 4 ? mapOver(true) : IndexMap();
    const int64_t stride = pick(test.random, {1, 3, 64});
    const int64_t extent = pick(test.random, {0, 1, 2, 5, 40});
    test.store(type, mapOver(false),
               test.gather(type, map, stride, extent, index));
    expectAgreement(test, seed);
  }
}

TEST(Map, LoadsOffsets) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    KernelCase test = randomLoops(seed);
    const unsigned rank = test.kernel.loops.size();
    const ElementType type = pick(test.random, {S32, S64});
    const Scalar offset = test.offset(
        type, randomMap(test, someAxes(test.random, rank, true)) + -7);
    test.store(type, randomMap(test, someAxes(test.random, rank, false)),
               offset);
    expectAgreement(test, seed);
  }
}

TEST(Map, IgnoresAndKeepsTheHostsFloatModes) {
  KernelCase test({100000}, 0);
  test.store(F32, test.loop(0),
             test.load(F32, test.loop(0)) * test.load(F32, test.loop(0)));
  const Target target = hostTarget();
  ASSERT_TRUE(test.agrees(target));

  const unsigned before = _mm_getcsr();
  const unsigned odd = _MM_MASK_MASK | _MM_ROUND_UP | _MM_FLUSH_ZERO_ON;
  _mm_setcsr(odd);
  const testing::AssertionResult same = test.agrees(target, 2);
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  EXPECT_TRUE(same);
  EXPECT_EQ(after & ~_MM_EXCEPT_MASK, odd);
}

TEST(Reduce, PassesOverAnyAxes) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    KernelCase test = randomLoops(seed);
    const unsigned rank = test.kernel.loops.size();
    if (rank == 0)
      continue;
    test.kernel.reducedAxes = draw(test.random, 1, std::min(rank, 2U));
    const unsigned kept = rank - test.kernel.reducedAxes;
    const auto mapOver = [&](unsigned axes) {
      return randomMap(test, someAxes(test.random, axes, false));
    };
    const auto reduce = [&](Primitive primitive, Scalar value) {
      return test.builder.apply(primitive, value.type(), {value});
    };

    const ElementType type = pick(test.random, {F32, S32, S64});
    const Scalar x = test.load(type, mapOver(rank), Contents::Small);
    const Scalar extreme = reduce(
        pick(test.random, {Primitive::ReduceMax, Primitive::ReduceMin}), x);
    const Scalar sum = reduce(Primitive::ReduceAdd, x - extreme);
    test.store(type, mapOver(kept), sum + extreme);
    test.store(type, mapOver(rank), seed % 3 ? x + sum : x + x);
    if (type != F32)
      test.store(type, mapOver(kept), reduce(Primitive::ReduceMul, x | 1));
    expectAgreement(test, seed);
  }
}

/// Few long rows are shared by the workers, and others carry the costly value.
TEST(Reduce, CostlyValuesOverLongAndShortRows) {
  for (const auto &[rows, length] : {std::pair<int64_t, int64_t>{1, 300007},
                                     {3, 9000},
                                     {40, 1500},
                                     {70, 13}})
    for (const bool transposed : {false, true}) {
      KernelCase test({rows, length}, length);
      test.kernel.reducedAxes = 1;
      const IndexMap map = transposed ? test.dense({1, 0}) : test.dense({0, 1});
      const auto reduce = [&](Primitive primitive, Scalar value) {
        return test.builder.apply(primitive, value.type(), {value});
      };
      Scalar x = test.load(transposed ? S64 : S32, map);
      x = x - reduce(Primitive::ReduceMin, x);
      for (int step = 0; step < 3; ++step)
        x = (x * 3) ^ (x >> 7);
      const Scalar sum = reduce(Primitive::ReduceAdd, x);
      test.store(transposed ? S64 : S32, map, x + sum);
      test.store(transposed ? S64 : S32, test.loop(0), sum);
      for (const Target &target : availableTargets())
        for (const int workers : {1, 3})
          EXPECT_TRUE(test.agrees(withSmallCaches(target), workers)) << length;
    }
}

TEST(Reduce, StoresInterleavedRows) {
  for (const int64_t depth : {3, 64, 150}) {
    KernelCase test({200, depth}, depth);
    test.kernel.reducedAxes = 1;
    const Shape &loops = test.kernel.loops;
    const Division n = *divide(test.loop(0), 64, loops);
    const Division k = *divide(test.loop(1), 4, loops);
    const Scalar x = test.load(S8, test.dense({1, 0}));
    test.store(S8,
               (n.quotient * ceilDiv(depth, 4) + k.quotient) * 256 +
                   n.remainder * 4 + k.remainder,
               x);
    test.store(S32, test.loop(0),
               test.builder.apply(Primitive::ReduceAdd, x.type(), {x}));
    expectAgreement(test, depth);
  }
}

/// A norm of groups, over pixels whose channels are last.
TEST(Reduce, FoldsTheChannelsOfEachGroup) {
  for (const auto &[groups, channels, pixels] :
       {std::array<int64_t, 3>{8, 4, 1100},
        {3, 2, 17},
        {32, 10, 70},
        {7, 70, 150}})
    for (const ElementType type : {F32, S32, S64}) {
      KernelCase test({2, groups, channels, pixels}, pixels);
      test.kernel.reducedAxes = 2;
      const auto reduce = [&](Primitive primitive, Scalar value) {
        return test.builder.apply(primitive, value.type(), {value});
      };
      const IndexMap image = test.dense({0, 3, 1, 2});
      const Scalar x = test.load(type, image, Contents::Small);
      const Scalar top = reduce(Primitive::ReduceMax, x);
      const Scalar sum = reduce(Primitive::ReduceAdd, x - top);
      test.store(type, image,
                 x * test.load(type, test.loop(1), Contents::Small) + sum);
      test.store(type, test.dense({0, 1}), sum + top);
      ASSERT_EQ(scheduleReduce(test.kernel, Target(), 1).fold(), channels);
      for (const Target &target : availableTargets())
        for (const int workers : {1, 3})
          EXPECT_TRUE(test.agrees(target, workers)) << channels;
    }
}

/// A batch of one could not fold, and its sums would have other bits.
TEST(Reduce, DoesNotFoldAlongTheBatch) {
  KernelCase test({6, 300, 4}, 0);
  test.kernel.reducedAxes = 2;
  const Scalar x = test.load(F32, test.dense({1, 0, 2}));
  test.store(F32, test.loop(0),
             test.builder.apply(Primitive::ReduceAdd, x.type(), {x}));
  EXPECT_EQ(scheduleReduce(test.kernel, Target(), 1).fold(), 1);
}

/// These are large enough to be unrolled. The last term of each is padding.
TEST(Reduce, FewTermsOverManyColumns) {
  for (const int64_t terms : {2, 9, 25})
    for (const ElementType type : {F32, S32, S64}) {
      KernelCase test({130, 67, terms}, terms);
      test.kernel.reducedAxes = 1;
      const IndexMap tap =
          *confine(test.loop(2), 0, terms - 1, test.kernel.loops);
      const auto reduce = [&](Primitive primitive, Scalar value) {
        return test.builder.apply(primitive, value.type(), {value});
      };
      const Scalar x = test.load(
          type, (test.loop(0) * 2 + tap) * 67 + test.loop(1), Contents::Small);
      const Scalar weight =
          test.load(type, test.dense({2, 1}), Contents::Small);
      const Scalar greatest = reduce(Primitive::ReduceMax, x);
      test.store(type, test.dense({0, 1}),
                 reduce(Primitive::ReduceAdd, (x - greatest) * weight));
      test.store(type, test.dense({0, 2, 1}), x + greatest);
      if (type == S32)
        test.store(
            type, test.dense({0, 1}),
            reduce(Primitive::ReduceMin, x * test.offset(S32, test.loop(2))));
      expectAgreement(test, terms);
    }
}

/// Sums of windows, with channels last, for widths that each jam divides or
/// does not.
TEST(Reduce, NeighboursShareTheLoadsOfTheirWindows) {
  for (const int64_t width : {3, 7, 12, 13})
    for (const auto &[stride, size] :
         {std::pair<int64_t, int64_t>{1, 3}, {2, 3}, {1, 5}, {2, 9}}) {
      KernelCase test({9, width, 70, size, size}, width);
      test.kernel.reducedAxes = 2;
      const IndexMap row = test.loop(0) * stride + test.loop(3);
      const IndexMap pixel =
          row * (width * stride + size) + test.loop(1) * stride + test.loop(4);
      const Scalar x =
          test.load(F32, pixel * 70 + test.loop(2), Contents::Small);
      const Scalar w = test.load(F32, test.dense({3, 4, 2}), Contents::Small);
      test.store(F32, test.dense({0, 1, 2}),
                 test.builder.apply(Primitive::ReduceAdd, x.type(), {x * w}) +
                     test.load(F32, test.dense({0, 1, 2}), Contents::Small));
      expectAgreement(test, stride);
    }
}

/// An image with three channels is padded with 7, and its channels go last.
TEST(Map, PeelsGuardsOffTheEndsOfLoops) {
  KernelCase test({70, 90, 3}, 0);
  const Shape &loops = test.kernel.loops;
  const IndexMap row = *confine(test.loop(0) + -2, 0, 67, loops);
  const IndexMap pixel = row * 88 + *confine(test.loop(1) + -1, 0, 88, loops);
  const Scalar isOutside = equal(test.offset(S32, pixel * 0 + 1), 0);
  test.store(
      S32, test.dense({0, 1, 2}),
      select(isOutside, 7, test.load(S32, pixel + test.loop(2) * (67 * 88))));
  expectAgreement(test, 1);
}

TEST(Reduce, NoElementsGiveTheIdentity) {
  KernelCase test({19, 0}, 0);
  test.kernel.reducedAxes = 1;
  const Scalar x = test.load(F32, test.dense({0, 1}));
  test.store(F32, test.loop(0),
             test.builder.apply(Primitive::ReduceMax, x.type(), {x}));
  expectAgreement(test, 0);
}

} // namespace
} // namespace postfuse::cpu::test
