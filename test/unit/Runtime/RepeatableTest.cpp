// A row has the same bits for any number of threads and of rows.

#include "Fixture.h"

namespace postfuse::test {
namespace {

/// Has a depth beyond one block of K, and tails in K and N.
void expectRepeatable(const std::string &source, const std::string &weights,
                      const std::string &parameters = "",
                      const std::string &columns = "150") {
  PostfuseModule module(compile(
      "!x = tensor<?x2176x" + source + ">\n!w = tensor<" + columns + "x2176x" +
      weights + ">\n!s = tensor<150x17xf32>\n!y = tensor<?x" + columns +
      "xf32>\n"
      "func.func @main(%x: !x, %w: !w {postfuse.constant},\n"
      "    %scales: !s {postfuse.constant}) -> !y {\n"
      "  %0 = postfuse.inner_product %x, %w " +
      parameters +
      " : !x, !w -> !y\n"
      "  %1 = postfuse.eltwise gelu_erf %0 : !y\n  return %1 : !y\n}"));
  std::vector<tools::Call> calls;
  for (int64_t rows : {101, 1, 2, 5, 7, 32})
    calls.push_back(makeCall(module, rows));

  for (const char *isa : {"avx2", ""}) {
    std::vector<std::byte> expected;
    for (size_t threads : {1, 2, 5}) {
      GuardPages guard(threads % 2 ? GuardPages::Side::End
                                   : GuardPages::Side::Start);
      Bound function(module, calls[0].arguments(),
                     {.isa = isa, .threads = threads});
      for (const tools::Call &call : calls) {
        std::vector<std::byte> found = function.compute(call);
        if (expected.empty())
          expected = found;
        EXPECT_TRUE(std::equal(found.begin(), found.end(), expected.begin()))
            << call.results()[0].shape[0] << " rows, " << threads
            << " threads, " << isa;
      }
    }
  }
}

/// The two factors lie in different orders, and either could lead the vectors.
TEST(Repeatable, AWeightedSum) {
  const PostfuseModule module(compile(R"(
    !x = tensor<?x100x4xf32, #postfuse.tag<"acb">>
    !terms = tensor<?x100x4xf32>
    !y = tensor<?x1x4xf32>
    func.func @main(%x: !x, %w: tensor<100x4xf32> {postfuse.constant}) -> !y {
      %0 = postfuse.binary mul %x, %w : !x, tensor<100x4xf32> -> !terms
      %1 = postfuse.reduce sum %0 axes [1] : !terms -> !y
      return %1 : !y
    })"));
  const tools::Call row = makeCall(module, 1), batch = makeCall(module, 3);
  const Bound function(module, row.arguments(), {});
  const std::vector<std::byte> alone = function.compute(row);
  EXPECT_TRUE(
      std::equal(alone.begin(), alone.end(), function.compute(batch).begin()));
}

TEST(Repeatable, F32) { expectRepeatable("f32", "f32"); }

TEST(Repeatable, FewColumns) {
  for (const char *columns : {"3", "12", "24"})
    expectRepeatable("f32", "f32", "", columns);
}

TEST(Repeatable, BF16) { expectRepeatable("bf16", "bf16"); }

TEST(Repeatable, FourBitWeights) {
  expectRepeatable("f32", "i4", "weights_scale(%scales : !s)");
  expectRepeatable("bf16", "ui4", "weights_scale(%scales : !s)");
}

TEST(Repeatable, LessPrecision) {
  expectRepeatable(
      "f32", "i4",
      R"(weights_scale(%scales : !s) {postfuse.precision = "int8"})");
  expectRepeatable("f32", "f32", R"({postfuse.precision = "bf16"})");
}

} // namespace
} // namespace postfuse::test
