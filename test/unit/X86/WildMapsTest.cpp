// A module file can hold any index map, not only those that views compose to.
// Each buffer here is as small as validation allows.

#include "Core/Index/Canonical.h"
#include "Core/Index/Range.h"
#include "Core/Scalar/ScalarOps.h"
#include "Core/Support/Error.h"
#include "X86/RandomMaps.h"

#include <numeric>

namespace postfuse::cpu::test {
namespace {

using enum ElementType;

constexpr uint64_t seeds = 500;

Field wildField(KernelCase &test, unsigned axis) {
  int64_t loop = test.kernel.loops[axis].constant();
  return {axis, pick<int64_t>(test.random, {1, 1, 1, 2, 3, 8, 16, loop + 1}),
          pick<int64_t>(test.random, {1, 2, 3, 4, 16, loop, loop, loop + 5})};
}

/// Any digits and guards on the first `axes` loops, with 0 as the least offset.
IndexMap wildMap(KernelCase &test, unsigned axes) {
  Random &random = test.random;
  IndexMap map;
  for (unsigned axis = 0; axis < axes; ++axis) {
    for (int count = pick(random, {0, 1, 1, 1, 2, 3}); count > 0; --count) {
      Digit &digit = map.digits.emplace_back(Digit{
          wildField(test, axis), pick(random, {1, 1, 1, -1, 2, 4, -7, 64})});
      if (draw(random, 0, 5) == 0)
        while (digit.field.extent != std::ssize(digit.table))
          digit.table.push_back(draw(random, 0, 9) ? draw(random, -9, 9)
                                                   : Digit::outside);
    }
    if (draw(random, 0, 4) == 0) {
      Field field = wildField(test, axis);
      map.guards.push_back(
          {field, draw(random, -1, 2), field.extent + draw(random, -3, 1)});
    }
  }
  map = canonical(map, test.kernel.loops);
  return map + (0 - rangeOf(map, test.kernel.loops)->least);
}

ElementType anyInteger(Random &random) {
  return pick(random, {S4, U4, S8, U8, S16, S32});
}

void addContraction(KernelCase &test) {
  const auto operand = [&](ElementType type) {
    return test.buffer(type, wildMap(test, test.kernel.loops.size()),
                       Contents::Small);
  };
  Contraction &contraction = test.kernel.contraction.emplace(
      Contraction{ScalarType::I32, operand(anyInteger(test.random)),
                  operand(anyInteger(test.random))});
  if (bitWidth(contraction.weights.type) <= 8 && draw(test.random, 0, 1)) {
    contraction.accumulator = ScalarType::F32;
    contraction.weightsScale = operand(F32);
  }
}

/// Gives a kernel of any kind its operands, and returns an I32 to store.
Scalar addWildOperands(KernelCase &test, bool gathers) {
  Kernel &kernel = test.kernel;
  const unsigned rank = kernel.loops.size();
  kernel.reducedAxes = draw(test.random, 0, std::min(rank, 2U));
  const bool contracts = kernel.reducedAxes && draw(test.random, 0, 1);
  const unsigned axes = contracts ? rank - kernel.reducedAxes : rank;
  Scalar value = test.load(anyInteger(test.random), wildMap(test, axes));
  if (gathers)
    value = test.gather(anyInteger(test.random), wildMap(test, axes), 3,
                        draw(test.random, 0, 4), value);
  if (!contracts)
    return kernel.reducedAxes ? test.builder.apply(Primitive::ReduceAdd,
                                                   ScalarType::I32, {value})
                              : value;
  addContraction(test);
  const Scalar sum = test.builder.input(Primitive::Accumulator,
                                        kernel.contraction->accumulator);
  return value + (sum.type() == ScalarType::F32 ? floatToInt(sum) : sum);
}

/// Calls `check(test, value, run)` for each seed.
void forEachWildKernel(bool gathers, auto check) {
  const std::vector<Target> targets = availableTargets();
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    KernelCase test(randomExtents(random, draw(random, 1, 4), 3000), seed);
    const Scalar value = addWildOperands(test, gathers);
    const Target target = targets[draw(random, 0, targets.size() - 1)];
    check(test, value, [&] {
      const bool prepack = test.kernel.contraction && draw(random, 0, 1);
      return test.agrees(seed % 2 ? withSmallCaches(target) : target,
                         pick(random, {1, 3}), prepack);
    });
  }
}

/// The parameter says whether kernels gather, which emulators get wrong.
class WildMaps : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, WildMaps, testing::Bool(), [](const auto &info) {
  return info.param ? "Gathers" : "Loads";
});

TEST_P(WildMaps, AreReadAsTheirDefinitionSays) {
  forEachWildKernel(GetParam(), [](KernelCase &test, Scalar value, auto run) {
    std::vector<unsigned> kept(test.kernel.loops.size() -
                               test.kernel.reducedAxes);
    std::iota(kept.begin(), kept.end(), 0);
    test.store(anyInteger(test.random), test.dense(kept), value);
    EXPECT_TRUE(run());
  });
}

/// Several indices may store to one element, so the values are anybody's guess.
/// The guard pages are the check.
TEST_P(WildMaps, AreWrittenInsideTheirBuffersOrRefused) {
  uint64_t refused = 0;
  forEachWildKernel(GetParam(), [&](KernelCase &test, Scalar value, auto run) {
    const Kernel &kernel = test.kernel;
    const unsigned axes =
        kernel.loops.size() - (kernel.contraction ? kernel.reducedAxes : 0);
    test.store(anyInteger(test.random), wildMap(test, axes), value);
    try {
      std::ignore = run();
    } catch (const Error &error) {
      EXPECT_TRUE(std::string_view(error.what()).ends_with("store to one"))
          << error.what();
      ++refused;
    }
  });
  EXPECT_LT(refused, seeds / 2);
}

} // namespace
} // namespace postfuse::cpu::test
