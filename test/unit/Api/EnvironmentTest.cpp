// The host's rounding mode and flush-to-zero flags.

#include "Support.h"

#include <cfenv>
#include <cmath>
#include <pmmintrin.h>

namespace postfuse::api::test {
namespace {

/// Rounds in folded constants, in work that runs once, and in each call. Each
/// also meets subnormals.
constexpr std::string_view rounding = R"(
!vector = tensor<?xf32>
func.func @main(%x: !vector) -> !vector {
  %tenth = arith.constant dense<0.1> : tensor<1xf32>
  %tiny = arith.constant dense<1.0e-40> : tensor<1xf32>
  %w = arith.constant dense<[0.3, 1.0e-41, 0.7]> : tensor<3xf32>
  %0 = postfuse.binary mul %tiny, %tenth : tensor<1xf32>, tensor<1xf32> -> tensor<1xf32>
  %1 = postfuse.eltwise exp %w : tensor<3xf32>
  %2 = postfuse.reduce sum %1 axes [0] : tensor<3xf32> -> tensor<1xf32>
  %3 = postfuse.binary div %x, %2 : !vector, tensor<1xf32> -> !vector
  %4 = postfuse.eltwise linear %3 alpha 0.5 beta 0.0 : !vector
  %5 = postfuse.eltwise linear %4 alpha 0.3 beta 0.0 : !vector
  %6 = postfuse.binary add %5, %0 : !vector, tensor<1xf32> -> !vector
  return %6 : !vector
})";

/// While it lives, this thread rounds by `mode` and flushes subnormals. It
/// expects to find them so at its end.
class Hostile {
public:
  explicit Hostile(int mode) : mode(mode) {
    std::fesetround(mode);
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    control = readControl();
  }

  ~Hostile() {
    EXPECT_EQ(readControl(), control);
    EXPECT_EQ(std::fegetround(), mode);
    std::fesetenv(FE_DFL_ENV);
  }

private:
  static unsigned readControl() { return _mm_getcsr() & ~_MM_EXCEPT_MASK; }

  int mode;
  unsigned control;
};

/// Runs each task on a new thread that rounds upward.
void hostileParallelFor(void *calls, int32_t count,
                        void (*task)(void *, int32_t), void *context) {
  ++*static_cast<int *>(calls);
  concurrently(count, [&](int index) {
    Hostile environment(FE_UPWARD);
    task(context, index);
  });
}

class Environment : public testing::Test {
protected:
  Environment() {
    for (size_t index = 0; index < input.size(); index += 2)
      input[index] *= 1e-42f;
    expected = evaluate(module.bind({}, {.threads = 1}), {length}, {input});
  }

  /// Enough for several threads.
  static constexpr int64_t length = 1 << 20;
  Floats input = ramp(length);
  Module module = compile(rounding);
  Floats expected;
};

TEST_F(Environment, OfTheCallerChangesNothingAndIsKept) {
  ASSERT_EQ(std::fpclassify(expected[0]), FP_SUBNORMAL);
  std::vector<std::byte> file = module.saveMemory();
  for (int mode : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    Hostile environment(mode);
    Module again = compile(rounding);
    EXPECT_TRUE(again.saveMemory() == file);
    Floats found = evaluate(again.bind({}, {.threads = 3}), {length}, {input});
    EXPECT_TRUE(std::ranges::equal(bytesOf(found), bytesOf(expected))) << mode;
    EXPECT_TRUE(fails("nonsense", [] { compile("nonsense"); }));
  }
}

TEST_F(Environment, OfTheHostsPoolChangesNothingAndIsKept) {
  int calls = 0;
  Function function = module.bind(
      {}, {.threads = 2, .parallelFor = hostileParallelFor, .pool = &calls});
  EXPECT_TRUE(evaluate(function, {length}, {input}) == expected);
  EXPECT_GT(calls, 0);
}

} // namespace
} // namespace postfuse::api::test
