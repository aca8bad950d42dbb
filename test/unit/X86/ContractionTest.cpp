#include "Core/Scalar/ScalarOps.h"
#include "X86/RandomMaps.h"

namespace postfuse::cpu::test {
namespace {

using enum ElementType;

enum Axis : uint8_t { Batch, Rows, Columns, Depth };

/// A product and a chain, in plain layouts for even seeds and any for odd.
class ProductCase : public KernelCase {
public:
  ProductCase(std::vector<int64_t> loops, uint64_t seed)
      : KernelCase(std::move(loops), seed), seed(seed) {
    kernel.reducedAxes = 1;
  }

  static ProductCase withRandomExtents(uint64_t seed) {
    Random random(seed);
    return {{pick<int64_t>(random, {1, 1, 1, 2}),
             pick<int64_t>(random, {1, 1, 2, 3, 5, 6, 7, 13, 20}),
             pick<int64_t>(random, {1, 7, 8, 16, 24, 33, 48, 64, 65, 150}),
             pick<int64_t>(random, {0, 1, 3, 4, 8, 17, 32, 96, 131})},
            seed};
  }

  IndexMap mapOver(const std::vector<unsigned> &axes) {
    return seed % 2 ? randomMap(*this, axes) : dense(axes);
  }

  Contraction &multiply(ScalarType sum, ElementType source,
                        ElementType weights) {
    const Contents contents =
        sum == ScalarType::F32 ? Contents::Small : Contents::Wild;
    const IndexMap weightsMap =
        seed % 3 ? mapOver({Batch, Depth, Columns}) : mapOver({Columns, Depth});
    kernel.contraction = {
        sum, buffer(source, mapOver({Batch, Rows, Depth}), contents),
        buffer(weights, weightsMap, contents)};
    return *kernel.contraction;
  }

  void finish() {
    const ScalarType sum = kernel.contraction->accumulator;
    const ElementType type = sum == ScalarType::F32 ? F32 : S32;
    Scalar value =
        builder.input(Primitive::Accumulator, sum) +
        load(type, mapOver(someAxes(random, Depth, true)), Contents::Small);
    for (const Primitive other : {Primitive::SourceSum, Primitive::WeightsSum})
      if (type == S32 && draw(random, 0, 1))
        value = value * 3 + builder.input(other, sum);
    store(type, mapOver({Batch, Rows, Columns}), value);

    const bool hasDepth = kernel.loops[Depth] != 0;
    for (const Target &target : availableTargets())
      for (const bool prepack : {false, hasDepth})
        ASSERT_TRUE(
            agrees(seed % 4 < 2 ? target : withSmallCaches(target), 3, prepack))
            << "seed " << seed << ", prepacked " << prepack;
  }

private:
  uint64_t seed;
};

TEST(Contraction, Integers) {
  for (uint64_t seed = 0; seed < 250; ++seed) {
    ProductCase test = ProductCase::withRandomExtents(seed);
    const auto anyType = [&] {
      return pick(test.random, {S8, S8, S8, U8, U8, U8, S4, U4, S16, U16, S32});
    };
    const ElementType source = anyType();
    test.multiply(ScalarType::I32, source, anyType());
    test.finish();
  }
}

TEST(Contraction, WeightsOfSevenBits) {
  for (const Contents contents : {Contents::Narrow, Contents::AlmostNarrow})
    for (const ElementType source : {U8, S8})
      for (const ElementType weights : {U8, S8}) {
        ProductCase test({1, 40, 150, 70}, 0);
        test.multiply(ScalarType::I32, source, weights).weights =
            test.buffer(weights, test.dense({Depth, Columns}), contents);
        test.finish();
      }
}

TEST(Contraction, Floats) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    ProductCase test = ProductCase::withRandomExtents(seed);
    const auto anyType = [&] {
      return pick(test.random, {F32, F32, BF16, F16, E4M3, E5M2, S8, U4, S16});
    };
    const ElementType source = anyType();
    test.multiply(ScalarType::F32, source, seed % 5 ? anyType() : source);
    test.finish();
  }
}

TEST(Contraction, DequantizedWeights) {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    ProductCase test = ProductCase::withRandomExtents(seed);
    Contraction &product = test.multiply(ScalarType::F32, F32,
                                         pick(test.random, {S4, U4, S8, U8}));
    const auto parameter = [&](ElementType type) {
      const auto group = pick<int64_t>(test.random, {2, 8, 32, 48, 1000});
      const IndexMap row =
          divide(test.loop(Depth), group, test.kernel.loops)->quotient;
      return test.buffer(type,
                         row * test.kernel.loops[Columns] + test.loop(Columns),
                         Contents::Small);
    };
    if (seed % 3)
      product.weightsZeroPoint = parameter(U8);
    product.weightsScale = parameter(pick(test.random, {F32, BF16}));
    test.finish();
  }
}

/// With a depth of 1, the result is one product and shows each decoded weight.
TEST(Contraction, DecodesEveryKindOfWeight) {
  const auto check = [](ElementType type, ElementType dequantized) {
    ProductCase test({1, 7, 2000, 1}, 0);
    Contraction &product = test.multiply(ScalarType::F32, F32, type);
    product.weights = test.buffer(type, test.loop(Columns), Contents::Wild);
    if (!isFloat(type)) {
      product.weightsScale =
          test.buffer(F16, test.loop(Columns), Contents::Wild);
      product.dequantizedType = dequantized;
    }
    test.finish();
  };
  for (const ElementType type : {F16, E4M3, E5M2})
    check(type, F32);
  for (const ElementType dequantized : {F32, F16, BF16})
    check(S8, dequantized);
}

TEST(Contraction, ManyRowsAndAVeryDeepSource) {
  for (const std::vector<int64_t> &loops :
       {std::vector<int64_t>{1, 700, 70, 40}, {1, 25, 2, 30001}}) {
    ProductCase test(loops, 2);
    test.multiply(ScalarType::I32, S16, S8);
    test.finish();
  }
}

/// With this many rows, the chain runs on a microkernel's registers, narrow
/// panels have tall tiles, and three workers share the tiles of a panel.
TEST(Contraction, ChainsOnTheSums) {
  for (uint64_t seed = 0; seed < 64; seed += 2) {
    Random random(seed);
    ProductCase test({draw(random, 1, 2), draw(random, 48, 90),
                      pick<int64_t>(random, {5, 16, 24, 48, 58, 96, 130, 200}),
                      pick<int64_t>(random, {1, 6, 16, 40})},
                     seed);
    if (seed % 3 == 0)
      test.multiply(ScalarType::I32, pick(random, {U8, S8}),
                    pick(random, {S8, U8, S4}));
    else
      test.multiply(ScalarType::F32, F32, pick(random, {F32, BF16, U4}));
    // More operands than have registers, and more values than fit beside sums.
    Scalar wide = test.builder.i64(seed);
    for (int64_t count = draw(random, 0, 10); count > 0; --count)
      wide =
          wide * 3 + test.load(S64, test.dense(someAxes(random, Depth, true)));
    test.store(S64, test.dense({Batch, Rows, Columns}), wide);
    test.finish();
  }
}

TEST(Contraction, SpreadsFewColumnsOverTheLanes) {
  uint64_t seed = 0;
  for (const int64_t columns : {2, 3, 4, 7, 8, 9, 12, 16, 20, 24})
    for (const int64_t depth : {48, 98, 400})
      for (const ElementType type : {F32, BF16, U8}) {
        Random random(++seed);
        ProductCase test({draw(random, 1, 2),
                          pick<int64_t>(random, {1, 11, 61}), columns, depth},
                         seed);
        type == U8 ? test.multiply(ScalarType::I32, pick(random, {U8, S8}), S8)
                   : test.multiply(ScalarType::F32, type, type);
        test.finish();
      }
}

/// Loops of rows, columns and two taps over an image that has channels last.
TEST(Contraction, ReadsWindowsWhereTheyLie) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const int64_t stride = draw(random, 1, 2), dilation = draw(random, 1, 2);
    const auto channels = pick<int64_t>(random, {3, 8, 24, 72});
    const int64_t width = draw(random, 1, 15);
    KernelCase test({draw(random, 1, 9), width,
                     draw(random, 1, seed % 4 ? 70 : 12), 2, 3, channels},
                    seed);
    test.kernel.reducedAxes = 3;
    const auto along = [&](unsigned pixel, unsigned tap) {
      return test.loop(pixel) * stride + test.loop(tap) * dilation;
    };
    const IndexMap windows =
        (along(0, 3) * (width * stride + 5) + along(1, 4)) * channels +
        test.loop(5);
    const bool isFloat = seed % 3 != 0;
    const ScalarType sum = isFloat ? ScalarType::F32 : ScalarType::I32;
    test.kernel.contraction = {
        sum, test.buffer(isFloat ? F32 : U8, windows, Contents::Small),
        test.buffer(isFloat ? pick(random, {F32, BF16, S4})
                            : pick(random, {S8, S4}),
                    test.dense({2, 5, 3, 4}), Contents::Small)};
    const IndexMap padded =
        (test.loop(0) * (width + 2) + test.loop(1)) * test.kernel.loops[2] +
        test.loop(2);
    test.store(isFloat ? F32 : S32, padded,
               test.builder.input(Primitive::Accumulator, sum));
    for (const Target &target : availableTargets())
      for (const bool prepack : {false, true})
        ASSERT_TRUE(test.agrees(seed % 2 ? target : withSmallCaches(target), 3,
                                prepack))
            << seed;
  }
}

/// A causal mask, or a window of `width` if that is not 0.
TEST(Contraction, SkipsSumsThatAreMasked) {
  for (const int32_t width : {0, 30}) {
    KernelCase test({330, 300, 24}, width);
    test.kernel.reducedAxes = 1;
    test.kernel.contraction = {
        ScalarType::F32, test.buffer(F32, test.dense({0, 2}), Contents::Small),
        test.buffer(F32, test.dense({1, 2}), Contents::Small)};
    const Scalar distance =
        test.offset(S32, test.loop(0)) - test.offset(S32, test.loop(1)) - 130;
    Scalar value = test.builder.input(Primitive::Accumulator, ScalarType::F32);
    value = select(distance < 0, -1.0F, value * 2.0F);
    test.store(F32, test.dense({0, 1}),
               width ? select(distance < width, value, -2.0F) : value);
    for (const Target &target : availableTargets())
      ASSERT_TRUE(test.agrees(withSmallCaches(target), 3)) << width;
  }
}

/// The source is a band in zeros. Wild weights are often not finite, and then
/// nothing may be skipped.
TEST(Contraction, SkipsZerosAtTheEndsOfTheSource) {
  for (const Contents contents : {Contents::Small, Contents::Wild}) {
    KernelCase test({20, 70, 400}, 0);
    test.kernel.reducedAxes = 1;
    const IndexMap band = *confine(test.loop(2), 150, 151, test.kernel.loops);
    test.kernel.contraction = {
        ScalarType::F32,
        test.buffer(F32, test.loop(0) * 400 + band, Contents::Small),
        test.buffer(F32, test.dense({2, 1}), contents)};
    test.store(F32, test.dense({0, 1}),
               test.builder.input(Primitive::Accumulator, ScalarType::F32));
    for (const Target &target : availableTargets())
      ASSERT_TRUE(test.agrees(target, 1, /*prepack=*/true));
  }
}

TEST(Contraction, OneRowByLongRowsOfWeights) {
  for (const ElementType type : {F32, S8}) {
    ProductCase test({2, 1, 2100, 37}, 2);
    test.multiply(type == F32 ? ScalarType::F32 : ScalarType::I32, type, type);
    test.finish();
  }
}

TEST(Contraction, IsNotPackedIfThatWastesMemory) {
  for (const int64_t columns : {1, 16}) {
    ProductCase test({1, 1, columns, 100000}, 0);
    test.multiply(ScalarType::F32, F32, F32);
    EXPECT_EQ(isWorthPacking(test.kernel, hostTarget()), columns == 16);
  }
}

TEST(Contraction, WeightsThatAreOneValue) {
  ProductCase test({1, 9, 200, 33}, 0);
  test.multiply(ScalarType::I32, U8, S8).weights =
      test.buffer(S8, IndexMap(), Contents::Wild);
  test.finish();
}

} // namespace
} // namespace postfuse::cpu::test
