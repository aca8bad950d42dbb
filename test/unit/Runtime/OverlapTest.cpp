#include "Fixture.h"

namespace postfuse::test {
namespace {

/// Runs `body` on two square arguments, with result 0 in the memory of argument
/// 1 plus `offset`. Returns the error; if there is none, checks the values.
std::string runInPlace(const std::string &body, uint64_t offset = 0) {
  PostfuseModule module(compile("!t = tensor<37x37xf32>\n"
                                "func.func @main(%x: !t, %old: !t) -> !t {\n" +
                                body + "\nreturn %y : !t\n}"));
  tools::Call call = makeCall(module);
  Bound function(module, {});
  std::vector<std::byte> expected = function.compute(call);
  DLTensor result = call.arguments()[1];
  result.byte_offset = offset;
  std::string error = function.run(call.arguments(), {&result, 1});
  EXPECT_TRUE(!error.empty() ||
              std::equal(expected.begin(), expected.end(),
                         static_cast<const std::byte *>(result.data)));
  return error;
}

const std::string add = "%y = postfuse.binary add %x, %old : !t, !t -> !t";
constexpr std::string_view notInPlace =
    "result 0 overlaps argument 1, which is not only read in place";

TEST(Overlap, AMapMayWorkInPlace) { EXPECT_EQ(runInPlace(add), ""); }

TEST(Overlap, ASumPostOpMayWorkInPlace) {
  EXPECT_EQ(runInPlace("%0 = postfuse.inner_product %x, %x : !t, !t -> !t\n"
                       "%y = postfuse.sum %0, %old scale 0.5 : !t, !t"),
            "");
}

TEST(Overlap, NotAtAnotherAddress) {
  EXPECT_EQ(
      runInPlace(add, sizeof(float)),
      "result 0 overlaps argument 1 without starting at the same address");
}

TEST(Overlap, NotWithOtherElements) {
  EXPECT_TRUE(
      contains(runInPlace("%0 = postfuse.transpose %old [1, 0] : !t -> !t\n"
                          "%y = postfuse.binary add %0, %old : !t, !t -> !t"),
               notInPlace));
}

TEST(Overlap, NotWithAnOperandOfTheProduct) {
  EXPECT_TRUE(contains(
      runInPlace("%0 = postfuse.inner_product %old, %x : !t, !t -> !t\n"
                 "%y = postfuse.sum %0, %old : !t, !t"),
      notInPlace));
}

constexpr std::string_view readLater = R"(
!t = tensor<8x8xf32>
func.func @main(%x: !t) -> (!t, !t) {
  %0 = postfuse.eltwise relu %x : !t
  %1 = postfuse.inner_product %0, %x : !t, !t -> !t
  return %0, %1 : !t, !t
})";

TEST(Overlap, NotIfALaterKernelReadsTheArgument) {
  PostfuseModule module(compile(readLater));
  tools::Call call = makeCall(module);
  std::array results = {call.arguments()[0], call.results()[1]};
  EXPECT_TRUE(contains(Bound(module, {}).run(call.arguments(), results),
                       "result 0 overlaps argument 0"));
}

TEST(Overlap, ResultsNeverDo) {
  PostfuseModule module(compile(readLater));
  tools::Call call = makeCall(module);
  std::array results = {call.results()[0], call.results()[0]};
  EXPECT_EQ(Bound(module, {}).run(call.arguments(), results),
            "result 1 overlaps result 0");
}

} // namespace
} // namespace postfuse::test
