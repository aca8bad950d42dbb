#include "Support.h"

namespace postfuse::api::test {
namespace {

bool has(const std::string &text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST(Profile, RecordsItsOwnThreadUntilItIsStopped) {
  Function add = compile(sum, {.name = "sum.mlir"}).bind({}, {.threads = 1});
  auto call = [&](int64_t count) {
    EXPECT_EQ(evaluate(add, {count}, {ramp(count), Floats(count, 1)}),
              ramp(count, 1));
  };
  call(1);
  Profile profile;
  call(30);
  std::jthread(call, 2).join();
  call(500);
  profile.stop();
  call(1000);

  std::string summary = profile.summary();
  EXPECT_TRUE(summary.starts_with("profile: 2 calls")) << summary;
  EXPECT_TRUE(has(summary, "map 30..500, f32\n")) << summary;
  EXPECT_TRUE(has(summary, "sum.mlir:3:8: binary add\n")) << summary;
  EXPECT_TRUE(has(summary, "% memory")) << summary;
  EXPECT_TRUE(has(summary, "outside kernels: changing shapes")) << summary;
  // Two vectors are read and one is written, of 530 floats each in all.
  EXPECT_TRUE(has(profile.trace(), R"("bytes":6360.0)"));
}

TEST(Profile, RefusesEachMisuse) {
  Profile profile;
  EXPECT_TRUE(fails("recording this thread already", [] { Profile(); }));
  EXPECT_TRUE(fails("has been stopped", [&] { profile.summary(); }));
  std::jthread([&] {
    EXPECT_TRUE(fails("the thread that started it", [&] { profile.stop(); }));
  }).join();
  profile.stop();
  EXPECT_TRUE(profile.summary().starts_with("profile: 0 calls"));
}

TEST(Profile, EndsWhenItIsReleased) {
  Function add = compile(sum).bind();
  for (int time = 0; time < 2; ++time) {
    static_cast<void>(Profile());
    EXPECT_EQ(evaluate(add, {1}, {{1}, {2}}), Floats{3});
  }
}

} // namespace
} // namespace postfuse::api::test
