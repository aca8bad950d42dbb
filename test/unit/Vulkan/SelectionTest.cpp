#include "Runtime/Vulkan/Selection.h"

#include "Runtime/Fixture.h"

namespace postfuse::vulkan {
namespace {

using test::failureOf;

Capabilities smallDevice() {
  return {.name = "Small",
          .invocations = 256,
          .sharedBytes = 16384,
          .groupsPerSide = 65535};
}

TEST(SelectDevice, PrefersAUsableDiscreteDeviceAndSaysWhatOthersLack) {
  using Kind = Capabilities::Kind;
  std::vector<Capabilities> devices = {{"llvmpipe"},
                                       {"Old", Kind::Discrete, {"shaderInt64"}},
                                       {"New GPU", Kind::Discrete}};
  EXPECT_EQ(selectDevice(devices, ""), 2U);
  EXPECT_EQ(selectDevice(devices, "0"), 0U);
  EXPECT_EQ(selectDevice(devices, "PIPE"), 0U);
  EXPECT_EQ(failureOf([&] { selectDevice(devices, "old"); }),
            "Vulkan device 1: Old; unusable without shaderInt64");
  EXPECT_EQ(failureOf([&] { selectDevice(devices, "3"); }),
            "no Vulkan device matches '3'; there are 0: llvmpipe, 1: Old, "
            "2: New GPU");
}

TEST(SelectVariant, TakesTheFirstThatTheDeviceAndTheExtentsAdmit) {
  MatrixShape shape{ElementType::F16, 16, 16, 16};
  Size rows = Size::symbol(0);
  std::vector<DeviceVariant> variants = {
      {.name = "few", .assumptions = {{.size = rows, .atMost = 8}}},
      {.name = "matrix", .needs = {.subgroupSize = 32, .matrix = shape}},
      {.name = "aligned", .assumptions = {{.size = rows, .multipleOf = 4}}},
      {.name = "any"}};
  Capabilities device = smallDevice();
  auto choice = [&](int64_t extent) {
    return selectVariant(variants, device, {&extent, 1}).name;
  };
  EXPECT_EQ(choice(8), "few");
  EXPECT_EQ(choice(9), "any");
  device.matrices = {shape};
  EXPECT_EQ(choice(12), "aligned");
  device.mostSubgroupSize = 32;
  EXPECT_EQ(choice(12), "matrix");
}

TEST(SelectVariant, NamesTheLimit) {
  DeviceVariant variant{.name = "tiled", .needs = {.sharedBytes = 20000}};
  EXPECT_EQ(failureOf([&] { selectVariant({&variant, 1}, smallDevice(), {}); }),
            "no shader of a step runs on Small: 'tiled' needs 20000 bytes, but "
            "maxComputeSharedMemorySize is 16384");
}

TEST(FoldGrid, CoversAllTilesWithinTheLimit) {
  DeviceVariant variant{.name = "map", .grid = {{Size::symbol(0), 4}}};
  auto fold = [&](int64_t extent) {
    return foldGrid(variant, smallDevice(), {&extent, 1});
  };
  using Groups = std::array<uint32_t, 2>;
  EXPECT_EQ(fold(0), (Groups{0, 0}));
  EXPECT_EQ(fold(4 * 65535), (Groups{65535, 1}));
  EXPECT_EQ(fold(4 * 65535 + 1), (Groups{32768, 2}));
  EXPECT_THROW(fold(int64_t(1) << 40), Error);
}

} // namespace
} // namespace postfuse::vulkan
