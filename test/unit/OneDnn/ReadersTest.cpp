#include "OneDnn/Workload.h"

#include <gtest/gtest.h>

#include <random>

using namespace postfuse::onednn;

namespace {

constexpr std::string_view logLine =
    "onednn_verbose,v1,primitive,exec,cpu,matmul,jit,undef,src:u8::blocked:ab::"
    "f0 wei:s8:a:blocked:BA16a64b4a::f8:zpm2 dst:f32::blocked:ba::f0,attr-"
    "scales:wei:3:f16:4x1 attr-post-ops:eltwise_clip:0:1e+10+sum,,2x8:8x4,0.5";
constexpr std::string_view listLine =
    "--dt=u8:s8:f32 --dtag=ba --attr-scales=wei:per_ocic:f16:4x1 "
    "--attr-post-ops=clip:0:1e10+sum 2x8:8x4";

Workload read(std::string_view text) { return Workload::read(text, "input"); }

TEST(Readers, ALogAndAListGiveOneProblem) {
  EXPECT_TRUE(read(logLine).entries().at(0).problem ==
              read(listLine).entries().at(0).problem);
}

TEST(Readers, TakeEachEncoding) {
  std::string text =
      std::string(logLine) + "\r\n" + std::string(logLine) + "\r";
  std::string little;
  std::string big;
  for (char letter : text) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  for (const std::string &bytes : {text, "\xEF\xBB\xBF" + text, little, big,
                                   "\xFF\xFE" + little, "\xFE\xFF" + big}) {
    Workload workload = read(bytes);
    ASSERT_EQ(workload.entries().size(), 1U);
    EXPECT_EQ(workload.entries()[0].sighting.calls, 2);
    EXPECT_EQ(workload.entries()[0].sighting.milliseconds, 0.5);
  }
}

TEST(Readers, ReadOrSkipDamagedLines) {
  constexpr std::string_view letters = ",:+x*_ 09-=\\'n\xFF";
  // NOLINTNEXTLINE(bugprone-random-generator-seed): failures must repeat.
  std::mt19937 generator(1);
  size_t imported = 0;
  size_t skipped = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::string text(trial % 2 ? logLine : listLine);
    text.replace(generator() % text.size(), generator() % 8, generator() % 3,
                 letters[generator() % letters.size()]);
    Workload workload = read(text);
    imported += workload.entries().size();
    skipped += workload.skipped().size();
  }
  EXPECT_GT(imported, 0U);
  EXPECT_GT(skipped, 0U);
}

} // namespace
