#include "Support.h"

namespace postfuse::api::test {
namespace {

TEST(Compile, NeedsNoOptions) {
  PostfuseModule *module = nullptr;
  check(postfuseCompile(sum.data(), sum.size(), nullptr, &module));
  EXPECT_EQ(evaluate(Module(module).bind(), {2}, {{1, 2}, {10, 20}}),
            (Floats{11, 22}));
}

TEST(Compile, TakesTheEntryThatIsNamed) {
  std::string two = std::string(sum) + R"(
    func.func @other(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = postfuse.eltwise relu %x : tensor<2xf32>
      return %0 : tensor<2xf32>
    })";
  EXPECT_EQ(compile(two).entryName(), "main");
  EXPECT_EQ(compile(two, {.entry = "other"}).entryName(), "other");
  EXPECT_TRUE(fails("got @third", [&] { compile(two, {.entry = "third"}); }));
}

TEST(Compile, FoldsConstantsUnlessToldNotTo) {
  constexpr std::string_view source = R"(
    func.func @main(%x: tensor<4x8xf32>, %w: tensor<8x8xf32> {postfuse.constant})
        -> tensor<4x8xf32> {
      %0 = postfuse.inner_product %w, %w
          : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
      %1 = postfuse.inner_product %x, %0
          : tensor<4x8xf32>, tensor<8x8xf32> -> tensor<4x8xf32>
      return %1 : tensor<4x8xf32>
    })";
  EXPECT_EQ(compile(source).kernelCount(), 1u);
  EXPECT_EQ(compile(source, {.noFold = true}).kernelCount(), 2u);
}

TEST(Compile, MergesLinearsOnlyWithFastMath) {
  constexpr std::string_view source = R"(
    func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
      %0 = postfuse.eltwise linear %x alpha 1.0 beta 1.0e10 : tensor<1xf32>
      %1 = postfuse.eltwise linear %0 alpha 1.0 beta -1.0e10 : tensor<1xf32>
      return %1 : tensor<1xf32>
    })";
  EXPECT_EQ(evaluate(compile(source).bind(), {1}, {{1}}), Floats{0});
  EXPECT_EQ(evaluate(compile(source, {.fastMath = true}).bind(), {1}, {{1}}),
            Floats{1});
}

TEST(Compile, ReturnsErrorsAndPrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_TRUE(fails("layer.mlir:2:1: ",
                    [] { compile("\nnonsense", {.name = "layer.mlir"}); }));
  EXPECT_TRUE(fails("expected a func.func", [] { compile(""); }));
  EXPECT_TRUE(fails("<source>", [] { compile("ML\xEFR\x0D cut short"); }));
  EXPECT_TRUE(fails("scf.while", [] {
    compile(R"(
      func.func @main(%go: i1) {
        scf.while : () -> () { "other.work"() : () -> ()
                               scf.condition(%go) } do { scf.yield }
        return
      })");
  }));
  EXPECT_EQ(compile(sum, {.deviceCode = true}).kernelCount(), 1u);
  EXPECT_EQ(testing::internal::GetCapturedStderr() +
                testing::internal::GetCapturedStdout(),
            "");
}

TEST(Compile, NamesAnOpOfADialectThatItLacks) {
  auto compileWith = [](const std::string &op) {
    compile("func.func @main() -> i32 { %0 = " + op + " return %0 : i32 }");
  };
  EXPECT_TRUE(fails("not found for custom op 'llvm.mlir.undef'",
                    [&] { compileWith("llvm.mlir.undef : i32"); }));
  EXPECT_TRUE(fails("llvm.mlir.undef", [&] {
    compileWith(R"("llvm.mlir.undef"() : () -> i32)");
  }));
}

TEST(Compile, ReadsAHarnessBesideTheEntry) {
  std::string source = std::string(sum) + R"(
    func.func @print(%values: memref<4xf32>) {
      affine.for %i = 0 to 4 {
        %0 = memref.load %values[%i] : memref<4xf32>
        vector.print %0 : f32
      }
      return
    })";
  EXPECT_EQ(compile(source).kernelCount(), 1u);
}

TEST(Compile, RefusesNestingThatWouldOverflowTheStack) {
  std::string deep = "#deep = " + std::string(1'000'000, '[');
  EXPECT_TRUE(fails("at most 512 levels", [&] { compile(deep); }));
}

TEST(Compile, RefusesNullPointersAndUnknownOptions) {
  PostfuseModule *module = nullptr;
  EXPECT_TRUE(fails("`source`", [&] {
    check(postfuseCompile(nullptr, 1, nullptr, &module));
  }));
  EXPECT_TRUE(fails("`module`", [&] {
    check(postfuseCompile(sum.data(), sum.size(), nullptr, nullptr));
  }));
  struct {
    PostfuseCompileOptions known = {};
    size_t later = 0;
  } newer;
  auto compileNewer = [&] {
    check(postfuseCompile(sum.data(), sum.size(), &newer.known, &module));
    return Module(module);
  };
  EXPECT_TRUE(fails("sizeof(PostfuseCompileOptions), got 0", compileNewer));
  newer.known.size = sizeof newer;
  EXPECT_EQ(compileNewer().kernelCount(), 1u);
  newer.later = 1;
  EXPECT_TRUE(fails("does not know", compileNewer));
}

TEST(Compile, ReportsEachPhase) {
  std::string log;
  auto progress = [&](std::string_view phase, int index, int count) {
    log += std::string(phase) + " " + std::to_string(index) + "/" +
           std::to_string(count) + " ";
  };
  compile(sum, {.progress = progress});
  EXPECT_EQ(log, "read 0/5 import 1/5 fuse 2/5 lower 3/5 export 4/5 ");
  compile(sum, {.deviceCode = true, .progress = progress});
  EXPECT_TRUE(log.ends_with("export 4/6 spirv 5/6 ")) << log;
}

TEST(Compile, StopsInAnyPhase) {
  for (int stop = 0; stop < 6; ++stop) {
    int last = -1;
    auto progress = [&](std::string_view, int index, int) {
      last = index;
      if (index == stop)
        throw std::out_of_range("enough");
    };
    EXPECT_THROW(compile(sum, {.deviceCode = true, .progress = progress}),
                 std::out_of_range);
    EXPECT_EQ(last, stop);
  }
  EXPECT_EQ(compile(sum).kernelCount(), 1u);
}

TEST(Compile, ManyThreadsGetTheirOwnResults) {
  concurrently(4, [](int thread) {
    for (int round = 0; round < 4; ++round) {
      Floats weights = {float(thread), float(round)};
      Module module = compile(product(1, 2),
                              {.deviceCode = round == 0,
                               .resources = {{"weights", bytesOf(weights)}}});
      EXPECT_EQ(evaluate(module.bind(), {1, 2}, {{10, 1}}),
                Floats{float(10 * thread + round)});
      EXPECT_TRUE(fails("nonsense", [] { compile("nonsense"); }));
    }
  });
}

} // namespace
} // namespace postfuse::api::test
