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
  std::vector<Capabilities> devices = {
      {.name = "llvmpipe", .kind = Kind::Software},
      {.name = "Old", .kind = Kind::Discrete, .missing = {"shaderInt64"}},
      {.name = "New GPU", .kind = Kind::Discrete}};
  EXPECT_EQ(selectDevice(devices, ""), 2U);
  EXPECT_EQ(selectDevice(devices, "0"), 0U);
  EXPECT_EQ(selectDevice(devices, "PIPE"), 0U);
  EXPECT_EQ(failureOf([&] { selectDevice(devices, "old"); }),
            "Vulkan device 1: Old; unusable without shaderInt64");
  EXPECT_EQ(failureOf([&] { selectDevice(devices, "3"); }),
            "no Vulkan device matches '3'; there are 0: llvmpipe, 1: Old, "
            "2: New GPU");
}

TEST(SelectDevice, TakesSoftwareOnlyIfItIsNamedOrThereIsNoGpu) {
  using Kind = Capabilities::Kind;
  std::vector<Capabilities> devices = {
      {.name = "llvmpipe", .kind = Kind::Software}};
  EXPECT_EQ(selectDevice(devices, ""), 0U);
  devices.push_back(
      {.name = "Old", .kind = Kind::Discrete, .missing = {"shaderInt16"}});
  EXPECT_EQ(failureOf([&] { selectDevice(devices, ""); }),
            "Vulkan device 1: Old; unusable without shaderInt16; to use "
            "another, name one of 0: llvmpipe, 1: Old");
  EXPECT_EQ(selectDevice(devices, "llvmpipe"), 0U);
  devices.push_back({.name = "Virtual", .kind = Kind::Other});
  EXPECT_EQ(selectDevice(devices, ""), 2U);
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

TEST(SelectVariant, NeedsADeviceWithDoublesForF64) {
  DeviceVariant variant{.name = "map", .needs = {.doubles = true}};
  Capabilities device = smallDevice();
  EXPECT_EQ(failureOf([&] { selectVariant({&variant, 1}, device, {}); }),
            "no shader of a step runs on Small: 'map' computes in f64, but the "
            "device lacks shaderFloat64 or its float controls; run the module "
            "on the CPU");
  device.hasDoubles = true;
  EXPECT_EQ(selectVariant({&variant, 1}, device, {}).name, "map");
}

using Rounds = decltype(Grid::rounds);

TEST(Grid, CoversAllTilesWithinTheLimit) {
  DeviceVariant variant{.name = "map", .grid = {{Size::symbol(0), 4}}};
  auto fold = [&](int64_t extent) {
    return gridOf(variant, smallDevice(), {&extent, 1}).rounds;
  };
  EXPECT_EQ(fold(0), Rounds());
  EXPECT_EQ(fold(4 * 65535), (Rounds{{65535, 1}}));
  EXPECT_EQ(fold(4 * 65535 + 1), (Rounds{{32768, 2}}));
  EXPECT_THROW(fold(int64_t(1) << 40), Error);
}

TEST(Grid, SplitsSumsThatAreLongOrLeaveTheDeviceIdle) {
  DeviceVariant variant{.name = "sum",
                        .grid = {{Size::symbol(0), 1}},
                        .split = Split{.extent = Size::symbol(1),
                                       .leastLength = 10,
                                       .mostLength = 1000,
                                       .groupsWanted = 8,
                                       .mostPartsInLoopLimit = 20,
                                       .scratchBytesPerGroup = 4,
                                       .passes = 2}};
  Capabilities device = smallDevice();
  auto grid = [&](int64_t tiles, int64_t extent) {
    return gridOf(variant, device, std::array{tiles, extent});
  };
  EXPECT_EQ(grid(2, 0).rounds, (Rounds{{2, 1}}));
  EXPECT_EQ(grid(2, 39).rounds, (Rounds{{2, 1}}));
  EXPECT_EQ(grid(5, 1000).rounds, (Rounds{{5, 1}}));
  EXPECT_EQ(grid(5, 1001).rounds, (Rounds{{10, 1}, {10, 1}, {5, 1}}));
  EXPECT_EQ(grid(2, 401).partLength, 110);
  EXPECT_EQ(grid(2, 401).scratchBytes, 2 * 4 * 4);
  EXPECT_EQ(grid(1, 20001).parts, 21);

  device.limitsLoops = true;
  EXPECT_EQ(grid(1, 20000).parts, 20);
  EXPECT_EQ(failureOf([&] { grid(1, 20001); }),
            "a sum of 20001 terms is too long for Small, which ends a shader's "
            "loops after 65535 iterations");
  variant.split->leastLength = 0;
  EXPECT_THROW(grid(1, 5), Error);
}

} // namespace
} // namespace postfuse::vulkan
