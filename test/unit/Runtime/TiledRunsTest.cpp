// Steps that run tile by tile give the same bits, in less memory.

#include "Fixture.h"
#include "Runtime/Cpu/Backend.h"
#include "Runtime/Cpu/Isa/Isa.h"
#include "Runtime/Cpu/Threads.h"
#include "Runtime/Execution/Function.h"

namespace postfuse::test {
namespace {

struct Outcome {
  std::vector<std::byte> result;
  size_t workspaceBytes;
};

Outcome runWithCache(const PostfuseModule &module, const tools::Call &call,
                     int64_t cacheBytes, int threads) {
  cpu::Target target = cpu::hostTarget();
  target.level2Bytes = target.level3Bytes = cacheBytes;
  const auto backend =
      runtime::createCpuBackend(target, runtime::sharedPool(threads));
  const runtime::Function function(module.module, *backend, call.arguments());
  function.run(call.arguments(), call.results());
  return {call.readResults()[0].data,
          function.workspaceBytes(call.arguments())};
}

/// The temporaries of `source` take `wholeBytes` unless it runs in tiles.
void expectTiles(std::string_view source, int64_t extent, size_t wholeBytes) {
  const PostfuseModule module(compile(source));
  const Outcome whole =
      runWithCache(module, makeCall(module, extent), int64_t{1} << 30, 1);
  EXPECT_GE(whole.workspaceBytes, wholeBytes);
  for (const int threads : {1, 3}) {
    const GuardPages guard(threads == 1 ? GuardPages::Side::Start
                                        : GuardPages::Side::End);
    const Outcome tiled =
        runWithCache(module, makeCall(module, extent), 96 << 10, threads);
    EXPECT_TRUE(tiled.result == whole.result) << threads << " threads";
    EXPECT_LT(tiled.workspaceBytes, wholeBytes / 2 * threads);
  }
}

TEST(TiledRuns, CausalAttentionWithSharedKeys) {
  constexpr int64_t length = 301;
  expectTiles(R"(
    !q = tensor<2x3x?x16xf32>
    !k = tensor<2x?x16xf32>
    !s = tensor<2x3x?x?xf32>
    !r = tensor<2x3x?x1xf32>
    func.func @main(%q: !q, %k: !k, %v: !k) -> !q {
      %c2 = arith.constant 2 : index
      %n = tensor.dim %q, %c2 : !q
      %least = arith.constant dense<0xFF800000> : tensor<f32>
      %0 = postfuse.inner_product %q, %k axes "ghmk,gnk->ghmn" : !q, !k -> !s
      %row = postfuse.iota axis 0 extents(%n) : tensor<?x1xi32>
      %column = postfuse.iota axis 0 extents(%n) : tensor<?xi32>
      %seen = postfuse.binary le %column, %row
          : tensor<?xi32>, tensor<?x1xi32> -> tensor<?x?xi1>
      %1 = postfuse.select %seen, %0, %least
          : tensor<?x?xi1>, !s, tensor<f32> -> !s
      %2 = postfuse.reduce max %1 axes [3] : !s -> !r
      %3 = postfuse.binary sub %1, %2 : !s, !r -> !s
      %4 = postfuse.eltwise exp %3 : !s
      %5 = postfuse.reduce sum %4 axes [3] : !s -> !r
      %6 = postfuse.binary div %4, %5 : !s, !r -> !s
      %7 = postfuse.inner_product %6, %v axes "ghmn,gnk->ghmk" : !s, !k -> !q
      return %7 : !q
    })",
              length, 6 * length * length * sizeof(float));
}

std::string invertedResidual(int stride) {
  const std::string rows = stride == 1 ? "90" : "45";
  const std::string step = std::to_string(stride);
  return "!x = tensor<2x4x90x30xf32>\n!wide = tensor<2x48x90x30xf32>\n"
         "!mid = tensor<2x48x" +
         rows + "x30xf32>\n!y = tensor<2x5x" + rows + R"(x30xf32>
      func.func @main(%x: !x, %u: tensor<48x4x1x1xf32> {postfuse.constant},
          %v: tensor<48x1x3x3xf32> {postfuse.constant},
          %w: tensor<5x48x1x1xf32> {postfuse.constant}) -> !y {
        %0 = postfuse.convolution %x, %u : !x, tensor<48x4x1x1xf32> -> !wide
        %1 = postfuse.eltwise relu %0 : !wide
        %2 = postfuse.convolution %1, %v groups 48 low [1, 1] high [1, 1]
            strides [)" +
         step + R"(, 1] : !wide, tensor<48x1x3x3xf32> -> !mid
        %3 = postfuse.convolution %2, %w : !mid, tensor<5x48x1x1xf32> -> !y
        return %3 : !y
      })";
}

TEST(TiledRuns, ConvolutionsWithHalosAndBorders) {
  for (const int stride : {1, 2})
    expectTiles(invertedResidual(stride), 0,
                size_t{2} * 48 * 90 * 30 * sizeof(float));
}

/// The first tiles of the pooling see only padding, and so need no rows of the
/// layers before it.
TEST(TiledRuns, TilesThatAreAllBorder) {
  expectTiles(R"(
    !x = tensor<1x4x40x200xf32>
    !wide = tensor<1x48x40x200xf32>
    !y = tensor<1x48x49x25xf32>
    func.func @main(%x: !x, %u: tensor<48x4x1x1xf32> {postfuse.constant},
        %v: tensor<48x1x3x3xf32> {postfuse.constant}) -> !y {
      %0 = postfuse.convolution %x, %u : !x, tensor<48x4x1x1xf32> -> !wide
      %1 = postfuse.convolution %0, %v groups 48 low [2, 1] high [0, 1]
          : !wide, tensor<48x1x3x3xf32> -> !wide
      %2 = postfuse.pool sum %1 sizes [2, 8] strides [1, 8] low [10, 0]
          : !wide -> !y
      return %2 : !y
    })",
              0, size_t{2} * 48 * 40 * 200 * sizeof(float));
}

TEST(TiledRuns, AnArgumentIsNotCopiedToPadIt) {
  const PostfuseModule module(compile(R"(
    !x = tensor<1x64x90x90xf32, #postfuse.tag<"acdb">>
    func.func @main(%x: !x) -> !x {
      %0 = postfuse.pool max %x sizes [3, 3] low [1, 1] high [1, 1] : !x -> !x
      return %0 : !x
    })"));
  EXPECT_LT(
      runWithCache(module, makeCall(module, 0), 1 << 30, 1).workspaceBytes,
      90 * 64 * sizeof(float));
}

/// The gaps of a strided tensor do not make the constant its border.
TEST(TiledRuns, AConstantThatReplacesAColumn) {
  const PostfuseModule module(compile(R"(
    !x = tensor<4000x31xf32>
    !gaps = tensor<4000x31xf32, #postfuse.strides<63, 2>>
    func.func @main(%x: !x) -> !x {
      %part = arith.constant dense<7.0> : tensor<4000x1xf32>
      %at = arith.constant 5 : index
      %0 = postfuse.update %part into %x axis 1 at %at
          : tensor<4000x1xf32>, !x -> !gaps
      %1 = postfuse.scan sum %0 axis 1 : !gaps -> !x
      return %1 : !x
    })"));
  EXPECT_TRUE(runWithCache(module, makeCall(module, 0), 96 << 10, 1).result ==
              runWithCache(module, makeCall(module, 0), 1 << 30, 1).result);
}

/// The later tiles address the table from an origin in front of its buffer.
TEST(TiledRuns, AGatherFromReversedRows) {
  expectTiles(R"(
    !y = tensor<1x40000x3xf32>
    func.func @main(%x: tensor<3x40000x6xf32>) -> !y {
      %at = arith.constant dense<[[[2, 0, 1]]]> : tensor<1x1x3xi64>
      %0 = postfuse.slice %x offsets [0, 39999, 0] steps [1, -1, 2]
          : tensor<3x40000x6xf32> -> tensor<3x40000x3xf32>
      %1 = postfuse.gather %0, %at axis 0
          : tensor<3x40000x3xf32>, tensor<1x1x3xi64> -> !y
      %2 = postfuse.chain -> !y {
        %3 = postfuse.eltwise relu %1 : !y
        postfuse.yield %3 : !y
      }
      return %2 : !y
    })",
              0, size_t{40000} * 3 * sizeof(float));
}

TEST(TiledRuns, TwoProducts) {
  constexpr int64_t rows = 4001;
  expectTiles(twoLayers, rows, rows * 200 * sizeof(float));
}

} // namespace
} // namespace postfuse::test
